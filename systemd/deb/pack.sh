#!/bin/sh
# Usage: pack.sh FOLDER VERSION. Packs what is installed in FOLDER/debian/motiond, and leaves the package beside FOLDER.
set -eu
umask 022
here=$(cd "$(dirname "$0")" && pwd)
cd "$1"
root=debian/motiond
docs=$root/usr/share/doc/motiond

strip --remove-section=.comment $root/usr/bin/motiond
gzip -9n $root/usr/share/man/man1/motiond.1
mv $docs/LICENSE $docs/copyright

mkdir $root/DEBIAN
install -m 755 "$here/postinst" "$here/prerm" "$here/postrm" $root/DEBIAN
echo /etc/motiond.conf >$root/DEBIAN/conffiles
(cd $root && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)

cp "$here/control" debian/control
printf 'motiond (%s) unstable; urgency=medium\n\n  * See CHANGELOG.md.\n\n -- %s  %s\n' \
    "$2" "$(sed -n 's/^Maintainer: //p' debian/control)" "$(date -R)" >debian/changelog
dpkg-shlibdeps $root/usr/bin/motiond
dpkg-gencontrol -P$root
dpkg-deb --root-owner-group --build $root .. >/dev/null
