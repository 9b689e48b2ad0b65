"""Where each published data set lives, whose it is, and the SHA-256 of its files."""

from typing import NamedTuple

HOST = "https://raw.githubusercontent.com"


class Source(NamedTuple):
    """`folder` is owner/repository/commit/path. `files` has the votes first, then any truth."""

    about: str
    credit: str
    licence: str
    folder: str
    files: dict[str, str]


def _truth_inference(about: str, credit: str, folder: str, labels: str, truth: str) -> Source:
    return Source(
        about,
        f"{credit}; copy published by Yuan Li",
        "MIT for the repository that holds the copy; none stated for the data itself",
        f"yuan-li/truth-inference-at-scale/621789b2d57324d3559dc973b2613d2296d73f55/data/{folder}",
        {"label.csv": labels, "truth.csv": truth},
    )


SOURCES = {
    "bird": _truth_inference(
        "Which of two bird species a photo shows",
        "Welinder et al. 2010",
        "SpectralMethodsMeetEM/bluebird",
        "e9362c5b1af0dbace899acf1dd8c597dbdf25350285776bea0cf5255bc7bdfa3",
        "6ee30f25a19156cbb2741a8990ccae3bc1d0b60f17c3d560936d442a630d83e8",
    ),
    "dog": _truth_inference(
        "Which of four breeds a dog is",
        "Zhou et al. 2012",
        "SpectralMethodsMeetEM/dog",
        "c240c0efc442e4936b35f28424d66fb04e687c0f29b254af94c26e15a71aa820",
        "b299494a7aba3cf5abcd3b0e002f6e899f3e1f1d864a26703325db355555cb76",
    ),
    "web": _truth_inference(
        "How relevant a page is to a query, in five grades",
        "Zhou et al. 2012",
        "SpectralMethodsMeetEM/web",
        "90b6e66284288079fab48593c61fb7949f964d007fce077b13d21d0b7ab43211",
        "1b215fe642b88107fc07c0f4b9169b70e178f3a65f76926ea1fbeb86fd688c4d",
    ),
    "rte": _truth_inference(
        "Whether one sentence entails another",
        "Snow et al. 2008",
        "SpectralMethodsMeetEM/rte",
        "2ad788bb36cf9206c496ffdf5e4dec466a1de420bc0c403404e9d3367024ff66",
        "c30bcc6dcdfd703e6e435c24ac7e2da56d85e687be398c365d2b2656c8e7f3cb",
    ),
    "ms": _truth_inference(
        "Which of ten genres a piece of music is",
        "Rodrigues et al. 2013",
        "active-crowd-toolkit/MS",
        "4e59b88dbe48a0cd545a745c9718f3955729205d29da1bf883adc64bf7a3e378",
        "981c635d5cde03cd903bf319b030178420bc8aa3b6a3b7846abea4e974bc2294",
    ),
    "llmfao": Source(
        "Which of two language models answered better",
        "Ustalov 2023",
        "CC BY 4.0",
        "dustalov/llmfao/9e224e94a40129fd6e1e1529b962307e84af40da",
        {"crowd-comparisons.csv": "106564a4bf06f047a4662979384313c22d9b4ca901e780f9e8419f8e5581adb1"},
    ),
    "readinglevel": Source(
        "Which of two passages is harder to read",
        "Chen et al. 2013; copy published in tao-j/hra",
        "GPLv3 for the repository that holds the copy; none known for the data itself",
        "tao-j/hra/995a2439ffebc77fceb969972b8e475a1fc32c8b/matlab/data/readinglevel",
        {
            "all_pair.txt": "11af21ced2ed75edbd63e4ad6312bcf4203797e93bef449bef8e6ffae2cc8369",
            "doc_info.txt": "f2b5c055fbf0ee32f910e9c64f77ef2252559d9c9d485bf717d3d978010dc835",
        },
    ),
    "gz2": Source(
        "Vote counts on the shapes of galaxies",
        "Galaxy Zoo volunteers; Willett et al. 2013",
        "none known",
        "willettk/galaxyzoo2/d50c18c8b2dd3fceee15e974c54d3ed40bcceff6/tables",
        {"table5.csv.gz": "b3a9ac6a8ef1cbe6a9a1248cfde69a404732a66945a6c853b2da24cb9e1f2c0f"},
    ),
}
