#!/bin/sh
# Usage: internal/test/vm/image.sh DIR
# Builds the guest of "make vm": DIR/root.img, DIR/vmlinuz and DIR/initrd.img.
# It holds only Debian. Whatever is tested arrives on a second disk.
set -eu
PATH=$PATH:/usr/sbin:/sbin

if [ "${1:-}" = --finish ]; then
	# mmdebstrap calls this with the finished tree.
	root=$2
	echo guest >"$root/etc/hostname"
	echo '127.0.0.1 localhost guest' >"$root/etc/hosts"
	printf '%s\n' '/dev/vda / ext4 defaults 0 0' '/dev/vdb /opt ext4 ro 0 0' >"$root/etc/fstab"

	chroot "$root" useradd --create-home --uid 1000 --shell /bin/bash --password '*' user
	chroot "$root" ssh-keygen -q -t ed25519 -N '' -f /root/.ssh/id_ed25519
	install -d -o 1000 -g 1000 -m 700 "$root/home/user/.ssh"
	install -o 1000 -g 1000 "$root/root/.ssh/id_ed25519.pub" "$root/home/user/.ssh/authorized_keys"

	cat >"$root/etc/systemd/system/agent.service" <<-'UNIT'
		[Unit]
		Description=The agent of "make vm", which starts before any user's process and ends after them
		Before=systemd-user-sessions.service
		RequiresMountsFor=/opt
		[Service]
		ExecStart=/opt/agent
		OOMScoreAdjust=-1000
		[Install]
		WantedBy=multi-user.target
	UNIT
	chroot "$root" systemctl enable agent.service
	chroot "$root" systemctl mask getty.target apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer \
		e2scrub_all.timer e2scrub_reap.service fstrim.timer
	exit
fi

[ "$(id -u)" = 0 ] || { echo "building the guest takes root: sudo $0 $1" >&2; exit 1; }
mkdir -p "$1"
dir=$(cd "$1" && pwd)
trap 'rm -rf --one-file-system "$dir/root"' EXIT
script=$(cd "$(dirname "$0")" && pwd)/image.sh
packages=systemd,systemd-sysv,udev,dbus,dbus-user-session,libpam-systemd,polkitd,openssh-server,openssh-client
packages=$packages,tmux,procps,git,kmod,initramfs-tools,linux-image-amd64

# The single quotes are for mmdebstrap's shell, where $1 is the tree.
# shellcheck disable=SC2016
mmdebstrap --variant=apt --include="$packages" \
	--dpkgopt='path-exclude=/lib/modules/*/kernel/drivers/gpu/*' \
	--dpkgopt='path-exclude=/lib/modules/*/kernel/drivers/media/*' \
	--dpkgopt='path-exclude=/lib/modules/*/kernel/drivers/net/*' \
	--setup-hook='mkdir -p "$1/etc/initramfs-tools/conf.d"' \
	--setup-hook='printf "%s\n" MODULES=list RESUME=none >"$1/etc/initramfs-tools/conf.d/guest"' \
	--setup-hook='printf "%s\n" virtio_pci virtio_blk ext4 crc32c_generic >"$1/etc/initramfs-tools/modules"' \
	--customize-hook="'$script' --finish \"\$1\"" \
	--customize-hook="download /vmlinuz '$dir/vmlinuz'" \
	--customize-hook="download /initrd.img '$dir/initrd.img'" \
	"${SUITE:-bookworm}" "$dir/root" "${MIRROR:-http://deb.debian.org/debian}"

mkfs.ext4 -q -F -d "$dir/root" "$dir/root.new" 3G
mv "$dir/root.new" "$dir/root.img"
