#!/usr/bin/env bash
# check.sh BUILD LIBDIR: unpacks a build's CPack archive, and uses it from outside the checkout.
# The environment names the tools: CMAKE, CPACK, PKG_CONFIG, CC and CFLAGS.
set -euxo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$CPACK" --config "$1/CPackConfig.cmake" -B "$work"
mkdir "$work/prefix"
tar -xzf "$work"/curlew-*.tar.gz -C "$work/prefix" --strip-components 1
rm -r "$work/_CPack_Packages"
cp -r "$work/prefix/share/curlew/examples/library" "$work/example"
cd "$work/example"

"$CMAKE" -B build -DCMAKE_PREFIX_PATH="$work/prefix"
"$CMAKE" --build build
read -ra flags <<<"$CFLAGS $(PKG_CONFIG_PATH=$work/prefix/$2/pkgconfig "$PKG_CONFIG" --cflags --libs curlew)"
"$CC" -Wall -Wextra -Werror -o bar bar.c "${flags[@]}"

# The integral of 2 + x / 2 from 0 to 4.
build/bar | grep '^energy 12\.0000000000 '
./bar | grep '^energy 12\.0000000000 '
"$work/prefix/bin/curlew" | grep '^Check  *passed'

for program in build/bar bar; do
  ldd "$program" | grep "libcurlew.so => $work/prefix/"
  if ldd "$program" | grep -F "$1/"; then exit 1; fi
done
