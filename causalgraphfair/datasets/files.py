"""Find the public data sets' files: in the user's folder, or by a checked download."""

import hashlib
import io
import os
from pathlib import Path

import pooch

from ..storage import write_atomically

FOLDER_VARIABLE = "CAUSALGRAPHFAIR_DATA"

_HOST = "https://raw.githubusercontent.com"
_NIFTY = f"{_HOST}/chirag126/nifty/6c270c5ec736c5138d455609112cf6dfcc63dcca/dataset"
_FAIRGNN = f"{_HOST}/EnyanDai/FairGNN/13cdca7627d7779a2396299cdc8edd3a790db7cc/dataset"
_CFA = f"{_HOST}/dplecko/CFA/4e79f076d3a2cfd5fc2c9dd8f21eb236ea853659/inst/extdata"
_CAN = f"{_HOST}/mengzaiqiao/CAN/c833a8f046359d0b0222f772a69f5c0ea9f11b2e/data"
_EGO = (
    f"{_HOST}/PyGDebias-Team/data/49bf889c1aa5879c7f9f98a3f1638f317b0fc669"
    "/2023-7-26/facebook/facebook"
)
_RICE = f"{_HOST}/ahmadkhajehnejad/CrossWalk/9b392c1486e6601584c1d6edb365d17c800e3e3b/data/rice"
_LASTFM = (
    f"{_HOST}/benedekrozemberczki/FEATHER/045db7963fb367eb9aed6439ceea96320e8ac7cc"
    "/new_node_level_dataset"
)
_FILMTRUST = (
    f"{_HOST}/guoguibing/librec/296082c072ce7d973ebfccde793e59062d8a3add/data/filmtrust/rating"
)
_CAMPUS = (
    f"{_HOST}/CUAI/Non-Homophily-Large-Scale/82f8f05c5c3ec16bd5b505cc7ad62ab5e09051e6"
    "/data/facebook100"
)
_AER = f"{_HOST}/vincentarelbundock/Rdatasets/1dcc2bf5f955cc1224a3e1307256e1fe86b68dae/csv/AER"
_FB15K237 = f"{_HOST}/thunlp/OpenKE/64c4ec8157abfc39112772e9825a349091da45f1/benchmarks/FB15K237"

#: Each file's address, and its SHA-256 or, after "git:", its blob id.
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
        f"{_FAIRGNN}/NBA/nba.csv",
        "fe295195cff01f20b785fe9de1e24062123cb146bdae080ce8b3ea8315d45b80",
    ),
    "nba/nba_relationship.txt": (
        f"{_FAIRGNN}/NBA/nba_relationship.txt",
        "14c73245e5d6b6457cce7504e2bb0ded6b81155e25bf0e7d23793df7c01b4873",
    ),
    "law_school/law_data.csv": (
        f"{_HOST}/osu-srml/CF_Representation_Learning/8d9a9e501a1774d01144d9943de9e6b1ff84361c"
        "/data/law_data.csv",
        "cbf494af5e0ac317015cf64945a20587c08ec77118e183d3ddb0026719956d88",
    ),
    "berkeley/berkeley.csv": (
        f"{_CFA}/berkeley.csv",
        "8f99b843527e1ec0ed7c40351ac5ae08d8f3615c46210923c35c41953b65c6f9",
    ),
    "gov_census/census.csv": (
        f"{_CFA}/census.csv",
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
    "cora/cora.edge": (
        f"{_CAN}/cora.edge",
        "7fb279b9929d9e993a8fb2ebad7391977273986e9119863ce5cb521c35931a7f",
    ),
    "cora/cora.label": (
        f"{_CAN}/cora.label",
        "92e033de68d8f6af94b8cfd5de88d2eead75f315cf13906562c4c25dcb5c30e0",
    ),
    "cora/cora.node": (
        f"{_CAN}/cora.node",
        "e8327aa3cc6aab623bb2579d5cf4faac8f4616284cb6bdb6d327b82b325566b9",
    ),
    "facebook_ego/107.edges": (
        f"{_EGO}/107.edges",
        "c5accd51eb9f340bd02fdee251485c21a8f5df5c161125d608a7ad297bd4d965",
    ),
    "facebook_ego/107.feat": (
        f"{_EGO}/107.feat",
        "bb9f271516cf3c140490b9e163a9da9f14ea5d99fb0d8cfed1024ec0986e4dd7",
    ),
    "facebook_ego/107.featnames": (
        f"{_EGO}/107.featnames",
        "f66814da7081ab8c2f6301ad1b180d17f40c6ad576d103cc799001706ff0ec60",
    ),
    "pokec/region_job.csv": (
        f"{_FAIRGNN}/pokec/region_job.csv",
        "git:c50552a998e224f9ee214fff80c249fb5cf40bf9",
    ),
    "pokec/region_job_relationship.txt": (
        f"{_FAIRGNN}/pokec/region_job_relationship.txt",
        "git:0b346e3a3d8f42b4eb489984cbc178f3988b0eeb",
    ),
    "pokec/region_job_2.csv": (
        f"{_FAIRGNN}/pokec/region_job_2.csv",
        "git:7f836f487358af4f0cbbb2b1204e41810a45cc74",
    ),
    "pokec/region_job_2_relationship.txt": (
        f"{_FAIRGNN}/pokec/region_job_2_relationship.txt",
        "git:d0a0833805331cffb09a03820e70066990f15c10",
    ),
    "fb15k237/entity2id.txt": (
        f"{_FB15K237}/entity2id.txt",
        "e4546cfdcd0b9bd0151cc0f6ef2edee29eb2bb55a3d47e668194999c036fba0d",
    ),
    "fb15k237/relation2id.txt": (
        f"{_FB15K237}/relation2id.txt",
        "fefd26d6cd5ff9d360efe5360c11bf112d019f42b3acf165a5c04aa2b66a42d9",
    ),
    "fb15k237/test2id.txt": (
        f"{_FB15K237}/test2id.txt",
        "6027e649c1716ac9c1ef2f24672a416aa277aff3e14850ef915ac5a21df70417",
    ),
    "fb15k237/train2id.txt": (
        f"{_FB15K237}/train2id.txt",
        "5f44223a02b39b8e398e77a787feb4f06e9ffccf1ae87047bbf38fcc8cc08bd2",
    ),
    "fb15k237/valid2id.txt": (
        f"{_FB15K237}/valid2id.txt",
        "7d21e778de4369d5348f5cff23a08dc847ab5fce4b5f07c80113297d2dc60a86",
    ),
    "filmtrust/ratings_0.txt": (
        f"{_FILMTRUST}/ratings_0.txt",
        "cafa37f1b848a03fc7386c66474679c6e5d96eaf718e4818039201843ffa0b6b",
    ),
    "filmtrust/ratings_1.txt": (
        f"{_FILMTRUST}/ratings_1.txt",
        "61a1d503f60933a190b61a87390617bbdbabd93acc0710b22cece560febca914",
    ),
    "filmtrust/ratings_2.txt": (
        f"{_FILMTRUST}/ratings_2.txt",
        "970d371db2c51a079469bafe034f3fda145b509ff6f9021b596c3bfabffb80de",
    ),
    "filmtrust/ratings_3.txt": (
        f"{_FILMTRUST}/ratings_3.txt",
        "86e31a869eef1f8667217447f867436efc3bf32c05ff396902427dd5be01d3bd",
    ),
    "lastfm_asia/lastfm_asia_edges.csv": (
        f"{_LASTFM}/edges/lastfm_asia_edges.csv",
        "548eacff61bff564ab5007831fa4a7a30e1a3956075ffd24e43310ed33555842",
    ),
    "lastfm_asia/lastfm_asia_target.csv": (
        f"{_LASTFM}/target/lastfm_asia_target.csv",
        "91f19215f6eca8321feec038bd32900cf13fd4f7e041a9976cf202807c72ac16",
    ),
    "rice/rice_raw.attr": (
        f"{_RICE}/classifier/rice_raw.attr",
        "197eb0f931552384fa525f0faa525ed396840cf46d53b0917c5d4c9bff9c0d96",
    ),
    "rice/rice_subset.attr": (
        f"{_RICE}/rice_subset.attr",
        "78e75b24736c80cdedf3030035104252c39d6eaf0ced9f65ca9da892d0534a1f",
    ),
    "rice/rice_subset.links": (
        f"{_RICE}/rice_subset.links",
        "e976e462804f1783470a8cb7a71a1cba2d7dfef0f69829f5201eabb74b2a5948",
    ),
    "campus/Amherst41.mat": (
        f"{_CAMPUS}/Amherst41.mat",
        "3108e4b2edb01be05c5a61147583a40e61012820fff7eebe621dd26018caaf00",
    ),
    "campus/Reed98.mat": (
        f"{_CAMPUS}/Reed98.mat",
        "d12ec74dc8c6e237385975b976c3709555a83629a1260be693fb688e3446070e",
    ),
    "hmda/HMDA.csv": (
        f"{_AER}/HMDA.csv",
        "d142067a4bad8835339f562f57dd2b402e9a5ba7f3b77238d72f0f4efa6fee54",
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
        if not _matches(path.read_bytes(), checksum):
            raise ValueError(f"{path} is not the published file. Replace it with {url}.")
        return path
    path = Path(pooch.os_cache("causalgraphfair"), name)
    if not path.is_file() or not _matches(path.read_bytes(), checksum):
        content = _download(name, url)
        if not _matches(content, checksum):
            raise ValueError(f"What {url} sent is not the published file: its hash differs.")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
    return path


def _download(name: str, url: str) -> bytes:
    pooch.get_logger().info("Downloading %s", url)
    try:
        pooch.HTTPDownloader()(url, received := io.BytesIO(), None)
    except OSError as error:
        raise OSError(
            f"Could not download {url}. If you have the file, save it as <folder>/{name} and set "
            f"{FOLDER_VARIABLE} to that folder."
        ) from error
    return received.getvalue()


def _matches(content: bytes, checksum: str) -> bool:
    if checksum.startswith("git:"):  # git hashes a header with the length, then the content
        return (
            checksum == "git:" + hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
        )
    return checksum == hashlib.sha256(content).hexdigest()
