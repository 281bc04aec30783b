# A real model server, and the smallest chat model, imported once into a store that every test shares.
set -euo pipefail
store="$PWD/.tools/ollama-models"
[ -x .tools/bin/ollama ] && [ -e "$store/ready" ] && exit

if [ ! -x .tools/ollama/bin/ollama ]; then
    command -v micromamba >/dev/null || { echo "Ollama comes from conda-forge: install micromamba first." >&2 && exit 1; }
    micromamba create --yes --quiet --prefix "$PWD/.tools/ollama" --channel conda-forge 'ollama=0.24.0=cpu*'
fi
mkdir -p .tools/bin
ln -sf ../ollama/bin/ollama .tools/bin/ollama

work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT
python3 -m venv "$work/hub"
"$work/hub/bin/pip" install --quiet --disable-pip-version-check huggingface_hub
HF_HUB_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_PROGRESS_BARS=1 "$work/hub/bin/python" - "$work/weights" <<'PYTHON'
import sys
from huggingface_hub import snapshot_download

files = ["*.json", "merges.txt", "model.safetensors"]
snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", local_dir=sys.argv[1], allow_patterns=files)
PYTHON
.venv/bin/python -m tests.support.ollama "$work/weights"
