#!/usr/bin/env bash
# check.sh BUILD EXAMPLE LIBDIR: installs a build, moves the prefix, and uses it from outside the checkout.
# The environment names the tools: CMAKE, PKG_CONFIG, CC and CFLAGS.
set -euxo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$CMAKE" --install "$1" --prefix "$work/first"
mv "$work/first" "$work/prefix"
cp -r "$2" "$work/example"
cd "$work/example"

"$CMAKE" -B build -DCMAKE_PREFIX_PATH="$work/prefix"
"$CMAKE" --build build
read -ra flags <<<"$CFLAGS $(PKG_CONFIG_PATH=$work/prefix/$3/pkgconfig "$PKG_CONFIG" --cflags --libs curlew)"
"$CC" -Wall -Wextra -Werror -o bar bar.c "${flags[@]}"

# The integral of 2 + x / 2 from 0 to 4.
build/bar | grep '^energy 12\.0000000000 '
./bar | grep '^energy 12\.0000000000 '
"$work/prefix/bin/curlew" -problem poisson -degree 1 -box 2,2,2

for program in build/bar bar "$work/prefix/bin/curlew"; do
  ldd "$program" | grep "libcurlew_operators.* => $work/prefix/"
done
