"""CURVE keys: the daemon's folder, and a folder for each client that it admits.

FOLDER/server.key_secret     the daemon's own
FOLDER/allowed/NAME.key      a client that may connect; delete it to shut that client out at the next start
FOLDER/clients/NAME/         what to copy to that client's computer
"""

import re
import shutil
from pathlib import Path

import zmq
from zmq.auth import certs

from streamgaze.errors import StreamgazeError
from streamgaze.outputs import check_name


def make_keys(folder: Path, client: str) -> Path:
    """Add a client, and the daemon's keys if they are not there yet. Returns the client's folder."""
    if not re.fullmatch(r"\w[\w-]*", client):
        raise StreamgazeError(f"{client!r} cannot name a client; use letters, digits and hyphens")
    own = folder / "clients" / client
    if own.exists():
        raise StreamgazeError(f"{own} exists already; choose another name with --client")
    check_name(folder, folder=True)
    for path in (folder, folder / "allowed", own.parent, own):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    for home, name in ((folder, "server"), (own, "client")):
        secret = home / f"{name}.key_secret"
        if not secret.exists():
            secret.touch(mode=0o600)
            certs.create_certificates(home, name)
    shutil.copy(folder / "server.key", own)
    shutil.copy(own / "client.key", folder / "allowed" / f"{client}.key")
    return own


def read_key(path: Path) -> tuple[bytes, bytes | None]:
    """The public key, and the secret one if the file has it."""
    try:
        return certs.load_certificate(path)
    except (OSError, ValueError) as error:
        raise StreamgazeError(f"there is no key in {path}; make keys with `streamgaze keys FOLDER`") from error


def as_client(socket: zmq.Socket[bytes], folder: Path) -> None:
    if (folder / "clients").is_dir():
        raise StreamgazeError(f"{folder} holds the daemon's keys; give a client's own, {folder / 'clients' / 'NAME'}")
    socket.curve_publickey, socket.curve_secretkey = read_key(folder / "client.key_secret")
    socket.curve_serverkey = read_key(folder / "server.key")[0]
