"""The networks that are MODELs by name. The digests are of the copies in conda-forge's package."""

from goformer._support.downloads import Download

_TEST_MODELS = "https://raw.githubusercontent.com/lightvector/KataGo/v1.16.4/cpp/tests/models"
_MAIN_RUN = "https://media.katagotraining.org/uploaded/networks/models/kata1"
_CONDA_TEST_MODELS = "etc/conda/test-files/katago/*/cpp/tests/models"

DOWNLOADS = {
    "katago-b6c96": Download(
        f"{_TEST_MODELS}/g170-b6c96-s175395328-d26788732.bin.gz",
        "f5d32604e3675c480c7c8f6aa579a1ea857135628a0afccc8fa56330fbacd38d",
        4,
        _CONDA_TEST_MODELS,
    ),
    "katago-b10c128": Download(
        f"{_TEST_MODELS}/g170e-b10c128-s1141046784-d204142634.bin.gz",
        "1a8e05a4ea3fca20dab79410cbb566c760767fcdd2fa0b701cfe259a84cc8b04",
        11,
        _CONDA_TEST_MODELS,
    ),
    "katago-b28c512": Download(
        f"{_MAIN_RUN}/kata1-b28c512nbt-s8209287936-d4596492266.bin.gz",
        "98cc831c49753972f5afb8e2132d6bcfcecaddaf479f1021c46ab722322e77da",
        271,
        "var/katago/weights",
    ),
}
