---
# Variables for the role infra.aap_configuration.dispatch. `!unsafe` leaves a template for AWX to fill in.
controller_credential_types:
  - name: Slipway state
    description: The Kubernetes namespace that holds the clusters' state
    kind: cloud
    inputs:
      fields:
        - id: state_namespace
          label: Namespace
        - id: kubeconfig
          label: Kubeconfig
          help_text: With its CA and token inline. Leave it empty to use the service account of the job's pod.
          secret: true
          multiline: true
        - id: passphrase
          label: Passphrase
          help_text: Encrypts the state and backups. Nothing can be recovered without it.
          secret: true
      required: [state_namespace]
    injectors:
      file:
        template: !unsafe "{{ kubeconfig }}"
      env:
        SLIPWAY_STATE_NAMESPACE: !unsafe "{{ state_namespace }}"
        SLIPWAY_STATE_KUBECONFIG: !unsafe "{{ tower.filename if kubeconfig else '' }}"
        SLIPWAY_PASSPHRASE: !unsafe "{{ passphrase }}"

  - name: Slipway Hetzner
    description: A Hetzner Cloud project
    kind: cloud
    inputs:
      fields:
        - id: token
          label: API token
          help_text: With read and write permission.
          secret: true
      required: [token]
    injectors:
      env:
        HCLOUD_TOKEN: !unsafe "{{ token }}"

  - name: Slipway OpenStack
    description: An OpenStack project, by an application credential
    kind: cloud
    inputs:
      fields:
        - id: auth_url
          label: Keystone URL
        - id: credential_id
          label: Application credential ID
        - id: credential_secret
          label: Application credential secret
          secret: true
        - id: region
          label: Region
        - id: ca
          label: CA certificate
          help_text: In PEM, if the cloud has a private CA.
          multiline: true
      required: [auth_url, credential_id, credential_secret]
    injectors:
      file:
        template: !unsafe "{{ ca }}"
      env:
        OS_AUTH_TYPE: v3applicationcredential
        OS_AUTH_URL: !unsafe "{{ auth_url }}"
        OS_APPLICATION_CREDENTIAL_ID: !unsafe "{{ credential_id }}"
        OS_APPLICATION_CREDENTIAL_SECRET: !unsafe "{{ credential_secret }}"
        OS_REGION_NAME: !unsafe "{{ region }}"
        OS_CACERT: !unsafe "{{ tower.filename if ca else '' }}"

  - name: Slipway STACKIT
    description: A STACKIT project, by a service account
    kind: cloud
    inputs:
      fields:
        - id: key
          label: Service account key
          help_text: The JSON, with its private key in it.
          secret: true
          multiline: true
        - id: project_id
          label: Project ID
        - id: region
          label: Region
      required: [key, project_id, region]
    injectors:
      file:
        template: !unsafe "{{ key }}"
      env:
        STACKIT_SERVICE_ACCOUNT_KEY_PATH: !unsafe "{{ tower.filename }}"
        STACKIT_PROJECT_ID: !unsafe "{{ project_id }}"
        STACKIT_REGION: !unsafe "{{ region }}"
