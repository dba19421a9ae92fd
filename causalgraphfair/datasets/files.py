"""Find the public data sets' files: in the user's folder, or by a checked download."""

import os
from pathlib import Path

import pooch

FOLDER_VARIABLE = "CAUSALGRAPHFAIR_DATA"

_HOST = "https://raw.githubusercontent.com"
_NIFTY = f"{_HOST}/chirag126/nifty/6c270c5ec736c5138d455609112cf6dfcc63dcca/dataset"
_FAIRGNN = f"{_HOST}/EnyanDai/FairGNN/13cdca7627d7779a2396299cdc8edd3a790db7cc/dataset/NBA"

#: Each file's address and SHA-256.
FILES = {
    "german/german.csv": (
        f"{_NIFTY}/german/german.csv",
        "49cc549b1ca3f1650e3bdcd8cfce62313c763abfbcbf785d32b07fb76ae078ca",
    ),
    "bail/bail.csv": (
        f"{_NIFTY}/bail/bail.csv",
        "11a7c62be2b7aed7cb069624789755d5f57acc8b69580564e2401b084e2d5faf",
    ),
    "credit/credit.csv": (
        f"{_NIFTY}/credit/credit.csv",
        "5d7a93f25a09dd1648c78b5e0c6a883ca832ee88259d89dfe1062e8c848bfe5d",
    ),
    "nba/nba.csv": (
        f"{_FAIRGNN}/nba.csv",
        "fe295195cff01f20b785fe9de1e24062123cb146bdae080ce8b3ea8315d45b80",
    ),
    "nba/nba_relationship.txt": (
        f"{_FAIRGNN}/nba_relationship.txt",
        "14c73245e5d6b6457cce7504e2bb0ded6b81155e25bf0e7d23793df7c01b4873",
    ),
    "law_school/law_data.csv": (
        f"{_HOST}/osu-srml/CF_Representation_Learning/8d9a9e501a1774d01144d9943de9e6b1ff84361c"
        "/data/law_data.csv",
        "cbf494af5e0ac317015cf64945a20587c08ec77118e183d3ddb0026719956d88",
    ),
    "gov_census/census.csv": (
        f"{_HOST}/dplecko/CFA/4e79f076d3a2cfd5fc2c9dd8f21eb236ea853659/inst/extdata/census.csv",
        "eda7f4cf3c682e8bbc71ebd04d1fdb249b08f9940f50af48335f069d91ef0dbb",
    ),
    "adult/adult.data": (
        f"{_HOST}/tmcombi/tmcombi/9a82e64c1d2c320ac9c04df72e4b2a1391d39511/data/adult/adult.data",
        "5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d",
    ),
    "adult/adult.test": (
        f"{_HOST}/tmcombi/tmcombi/9a82e64c1d2c320ac9c04df72e4b2a1391d39511/data/adult/adult.test",
        "ceb625d3b5aeddf1e04cd5eec3268e18af4140fbde5a853a11223deeebcfe0f5",
    ),
}


def fetch(name: str) -> Path:
    """The path of a file whose checksum holds."""
    url, checksum = FILES[name]
    if folder := os.environ.get(FOLDER_VARIABLE):
        path = Path(folder).expanduser() / name
        if not path.is_file():
            raise FileNotFoundError(
                f"{FOLDER_VARIABLE} is set, but {path} does not exist. Put {url} there, or unset "
                "the variable to download it."
            )
        if pooch.file_hash(str(path)) != checksum:
            raise ValueError(f"{path} is not the published file. Replace it with {url}.")
        return path
    cache = pooch.os_cache("causalgraphfair")
    try:
        return Path(pooch.retrieve(url, checksum, Path(name).name, cache / Path(name).parent))
    except OSError as error:
        raise OSError(
            f"Could not download {url}. If you have the file, save it as <folder>/{name} and set "
            f"{FOLDER_VARIABLE} to that folder."
        ) from error
