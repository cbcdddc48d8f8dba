#!/usr/bin/env bash
# The datasets `pro` and `kgs`, from archives of SGF records.
set -euo pipefail
pro=${1:?usage: human-games.sh PRO_ARCHIVE KGS_ARCHIVE}
kgs=${2:?usage: human-games.sh PRO_ARCHIVE KGS_ARCHIVE}

goformer data build "$pro" -o pro --credit "Professional games collected by Andries Brouwer \
(CWI, homepages.cwi.nl/~aeb/go/games), who declares them public domain."
goformer data build "$kgs" -o kgs --credit "KGS games collected by Ulrich Görtz \
(u-go.net/gamerecords), with KGS's permission."
