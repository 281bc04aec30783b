# The pipeline recipes of docs/ci.md are checked against the schemas of GitHub and GitLab, which this program carries.
set -euo pipefail
[ -x .tools/bin/check-jsonschema ] && exit
python3 -m venv .tools/check-jsonschema
.tools/check-jsonschema/bin/pip install --quiet --disable-pip-version-check check-jsonschema==0.39.0
mkdir -p .tools/bin
ln -sf ../check-jsonschema/bin/check-jsonschema .tools/bin/check-jsonschema
