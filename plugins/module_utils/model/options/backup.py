"""The options under `slipway_backup`."""

from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from .base import AnyCase, Number, Section, Trimmed, matching, option

NEVER = "never"
_CRON_FIELD = r"[-*?/,0-9a-z]+"
_SCHEDULE = rf"{NEVER}|@(hourly|daily|weekly|monthly)|@every +(\d+[hms])+|{_CRON_FIELD}( +{_CRON_FIELD}){{4}}"
_PATH_STEP = r"[\w-][\w.-]*"

Schedule = Annotated[Trimmed, AnyCase, matching(_SCHEDULE, "five cron fields as in '0 */12 * * *', or 'never'")]
HostAndPort = Annotated[
    Trimmed,
    AnyCase,
    AfterValidator(lambda text: text.removeprefix("https://").rstrip("/")),
    matching(r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:[1-9]\d{0,4})?", "a host that speaks HTTPS, with a port or without"),
]
BucketName = Annotated[Trimmed, matching(r"[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]", "a bucket's name alone, in lower case")]
Prefix = Annotated[
    Trimmed,
    AfterValidator(lambda text: text.strip("/")),
    matching(rf"({_PATH_STEP}(/{_PATH_STEP})*)?", "a path of letters, digits, dots and dashes"),
]


class S3(Section):
    endpoint: HostAndPort = option(..., "The service's host, such as `fsn1.your-objectstorage.com`. Always HTTPS.")
    bucket: BucketName = option(..., "A bucket that exists.")
    folder: Prefix = option("", "Where in the bucket. Each cluster gets a folder of its name below.")
    region: Annotated[Trimmed, matching(r"[\w-]+", "one word")] = option("us-east-1", "The bucket's region.")
    access_key: Trimmed = option(..., "The access key's ID.", secret=True, min_length=1)
    secret_key: Trimmed = option(..., "Its secret.", secret=True, min_length=1)
    ca_certificate: str | None = option(None, "A PEM certificate to trust in place of the system's.")

    def key(self, cluster: str, name: str) -> str:
        return "/".join([*filter(None, [self.folder]), cluster, name])


class Backup(Section):
    directory: Trimmed | None = option(None, "A folder to keep backups in. Not for RKE2.", min_length=1)
    s3: S3 | None = option(None, "A bucket to keep backups in.")
    keep: Number = option(14, "How many backups are kept; and as many rounds of scheduled snapshots.", ge=1)
    schedule: Schedule = option(
        "0 */12 * * *",
        "When RKE2 itself sends snapshots to the bucket, as cron fields, or `never`. A change replaces the "
        "control-plane machines.",
    )

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if (self.directory is None) == (self.s3 is None):
            raise ValueError("name one place for backups: either directory or s3")
        return self
