import shutil

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from hypothesis import HealthCheck, settings

from station.desk.visit import Visit
from station.domain.people import Person, StoredSample
from station.domain.traits import Trait
from station.gallery.crypto import derived
from station.gallery.keyring import key_file
from station.gallery.sqlite.database import PAGE_BYTES
from station.support.progress import silent

PASSPHRASE = "drawn people only"
SEEDED = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))


def shots(person, *traits, shot=7):
    return {str(trait): [person.photograph(Trait(trait), shot)] for trait in traits or Trait}


def options(drawn, person, *traits, shot=1):
    """For a command, from the files of the `drawn` folder."""
    return [part for trait in traits or Trait for part in (f"--{trait}", drawn / person.id / f"{trait}-{shot}.png")]


def copied(gallery, target):
    target.parent.mkdir(exist_ok=True)
    shutil.copy(key_file(gallery), key_file(target))
    shutil.copy(gallery, target)
    return target


def flip(path, place):
    data = bytearray(path.read_bytes())
    data[place] ^= 1
    path.write_bytes(data)


def decrypted(session):
    """Every page of a gallery, in use or not. SQLCipher ends each with its IV and then 64 bytes of HMAC."""
    data, cipher = session.path.read_bytes(), algorithms.AES(derived(session.secrets.data, "pages"))
    pages = [data[start or 16 : start + PAGE_BYTES] for start in range(0, len(data), PAGE_BYTES)]
    return b"".join(Cipher(cipher, modes.CBC(page[-80:-64])).decryptor().update(page[:-80]) for page in pages)


def add_token(desk, person_id, name=""):
    """A person with a token for a sample and a template, where the models would only cost time."""
    people, person = desk.gallery.people, Person(person_id, desk.take_consent(), name, samples={Trait.FACE: 1})
    with desk.gallery.transaction():
        people.put(person)
        people.set_samples(person.key, [StoredSample(Trait.FACE, b"origin", person_id.encode())])
        people.set_templates(person.key, "token", {(Trait.FACE,): person_id.encode()})
    return person.key


def open_visit(desk, claimed_id, given, live=()):
    """A visit that a test feeds by hand."""
    return Visit(desk.gallery, desk._models.index, silent, claimed_id, given, live)
