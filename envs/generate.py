"""Write the conda environments from uv.lock: `make envs`."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
EXTRAS = {"cpu": ["slurm"], "cuda": ["slurm", "cuda"]}


def environment(name: str) -> str:
    """Conda supplies Python, and pip the locked versions and then the checkout itself."""
    export = [ROOT / ".tools/uv/bin/uv", "export", "--frozen", "--no-dev", "--no-hashes", "--no-emit-project"]
    export += ["--no-header", "--no-annotate", *(f"--extra={extra}" for extra in EXTRAS[name])]
    pins = subprocess.run(export, cwd=ROOT, capture_output=True, text=True, check=True).stdout.splitlines()
    # The lock's own range of Pythons and systems holds for every line, and says nothing here.
    everywhere = "python_full_version < '3.15' and (sys_platform == 'darwin' or sys_platform == 'linux')"
    lines = [
        "# Generated from uv.lock by `make envs`.",
        f"name: predvar-{name}",
        "channels: [conda-forge, nodefaults]",
        "dependencies:",
        "  - python=3.11",
        "  - pip",
        "  - pip:",
        *(f"      - {pin.removesuffix(f' ; {everywhere}')}" for pin in pins),
        "      - -e ..",
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    for name in EXTRAS:
        (ROOT / f"envs/{name}.yaml").write_text(environment(name))
