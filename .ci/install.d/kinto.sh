# A real service to test against, in an environment of its own.
set -euo pipefail
command -v curl >/dev/null || { apt-get update -qq && apt-get install -y -qq curl; }
[ -x .tools/bin/kinto ] && exit
python3 -m venv .tools/kinto
.tools/kinto/bin/pip install --quiet --disable-pip-version-check kinto==26.5.0
mkdir -p .tools/bin
ln -sf ../kinto/bin/kinto .tools/bin/kinto
