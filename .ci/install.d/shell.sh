# The tests run the curl commands that restwright prints, and install the project from a git URL.
set -euo pipefail
command -v curl && command -v jq && command -v git && exit
apt-get update --quiet
apt-get install --quiet --yes --no-install-recommends curl jq git
