"""An OpenStack region, modelled on the Zed release."""
