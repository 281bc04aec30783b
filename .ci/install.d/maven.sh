# The exported REST Assured suites are compiled and run.
set -euo pipefail
command -v mvn >/dev/null && command -v javac >/dev/null && exit
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends default-jdk-headless maven
