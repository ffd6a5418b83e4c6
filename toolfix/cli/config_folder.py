"""Finds damage in mitmproxy's folder, which mitmproxy itself would report with a traceback."""

import copy
from pathlib import Path

from mitmproxy import optmanager
from mitmproxy.certs import CertStore
from mitmproxy.exceptions import OptionsError
from mitmproxy.options import CONF_BASENAME, Options

from toolfix.cli import UserError


def check_config_folder(options: Options, settings: list[str]) -> None:
    trial = copy.deepcopy(options)  # no addon listens to the copy
    try:
        trial.set(*settings, defer=True)
        for file in [Path(trial.confdir, name).expanduser() for name in ("config.yaml", "config.yml")]:
            _load(trial, file)
    except OptionsError as error:
        raise UserError(str(error)) from None
    folder, passphrase = Path(trial.confdir).expanduser(), trial.cert_passphrase
    try:
        CertStore.from_store(
            folder, CONF_BASENAME, trial.key_size, passphrase.encode() if passphrase else None
        )
    except OSError as error:
        cause = "it is not a folder" if folder.is_file() else f"{error.strerror}: {error.filename}"
        raise UserError(
            f"cannot use {folder} for mitmproxy's files ({cause}). "
            "Move it away, or name another folder with --set confdir=FOLDER."
        ) from None
    except (ValueError, TypeError, IndexError):
        raise UserError(
            f"{folder / f'{CONF_BASENAME}-ca.pem'} is damaged, or needs --set cert_passphrase. "
            "If you delete it, the next start makes a new one."
        ) from None


def _load(options: optmanager.OptManager, file: Path) -> None:
    try:
        optmanager.load_paths(options, file)
    except OSError as error:
        raise UserError(f"cannot read {file}: {error.strerror}") from None
    except (TypeError, AttributeError) as error:
        cause = f" ({error})" if isinstance(error, TypeError) else ""
        raise UserError(f"{file} must have a line `option: value` for each option{cause}") from None
