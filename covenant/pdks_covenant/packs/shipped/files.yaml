# Commands that destroy files which cannot be had again.
name: files
lists:
  # Made again on demand, wherever they are.
  caches: [
    node_modules/, bower_components/, .venv*/, venv/, __pycache__/, .pytest_cache/, .mypy_cache/,
    .ruff_cache/, .hypothesis/, .tox/, .nox/, .eggs/, "*.egg-info/", .ipynb_checkpoints/, .cache/,
    .parcel-cache/, .turbo/, .next/, .nuxt/, .svelte-kit/, .astro/, .angular/, .vite/, .expo/, .docusaurus/,
    .nyc_output/, .pnpm-store/, .gradle/, .dart_tool/, .terraform/, .sass-cache/, .stack-work/, .zig-cache/,
    DerivedData/, htmlcov/, "*.pyc", "*.pyo", .DS_Store, Thumbs.db, .eslintcache, "*.tsbuildinfo", .coverage,
    .coverage.*, .yarn/cache/, ~/.npm/, ~/.m2/repository/, ~/.cargo/registry/, ~/.cargo/git/, ~/go/pkg/,
    ~/.nuget/packages/, ~/.bun/install/cache/, ~/.local/share/pnpm/store/, ~/Library/Caches/, /var/cache/,
    /var/lib/apt/lists/, /var/lib/dpkg/lock*, /run/*.pid, /run/*.lock, ~/.gradle/caches/,
    .polydeukes/,
  ]
  # What builds and tools leave in a project. A folder of such a name counts only if git tracks nothing in it.
  outputs: [
    build/, _build/, .build/, cmake-build-*/, dist/, out/, .output/, target/, obj/, Pods/, coverage/,
    __generated__/, _site/, storybook-static/, test-results/, playwright-report/, .benchmarks/, tmp/, .tmp/,
    temp/, log/, logs/, "*.log", "*.log.[0-9]*", "*.tmp", "*.temp", "*.orig", "*.rej", "*~",
    "*.swp", "*.swo", "*.pid", "*.out", "*.o", "*.a", "*.so", "*.dylib", "*.dll", "*.exe", "*.class", "*.whl",
    "*.prof", "*.js.map", "*.css.map", "*.aux", "*.lock", package-lock.json, pnpm-lock.yaml, bun.lockb,
    coverage.xml, coverage.json, lcov.info, junit.xml,
  ]
  # Outputs only where git ignores them.
  ignored_outputs: [
    bin/, lib/, libs/, pkg/, vendor/, deps/, site/, public/, gen/, generated/, output/, reports/, artifacts/,
    build*/, dist*/, "*cache*/", "*.js", "*.d.ts", "*.css", "*.jar", "*.tgz", "*.vsix", "*.test",
  ]
  # Spare only beside an original that git tracks or that is the same, or for a folder that may go itself.
  backups: ["*.bak", "*.old"]
  secret_files: [.env]
  system_folders: [
    /bin, /boot, /dev, /etc, /home, /lib, /lib64, /media, /mnt, /opt, /root, /sbin, /srv, /sys, /usr, /var,
    /Applications, /Library, /System, /Users, /Volumes, /private/etc, /private/var,
  ]
  devices: [
    /dev/sd*, /dev/hd*, /dev/vd*, /dev/xvd*, /dev/nvme*, /dev/mmcblk*, /dev/md*, /dev/dm-*, /dev/mapper/*,
    /dev/disk*, /dev/rdisk*, /dev/root, /dev/mem, /dev/vg*,
  ]
rules:
  - id: git-folder
    on: [delete, write]
    commands: &deleters
      - { run: [rimraf, del-cli, srm, wipe, shx rm], without: [--dry-run] }
    check: git_folder
    would: destroy the repository
    instead: Leave that to the user. To start afresh, clone into another folder.

  - id: outside
    on: delete
    commands: *deleters
    check: outside_paths
    would: delete outside the project
    instead: Leave that to the user. Caches, your own files, and what you name in a temporary folder may go.

  - id: unrecoverable
    on: delete
    commands: *deleters
    check: unrecoverable_files
    would: delete what git cannot bring back
    instead: >-
      Delete only the rest, or move it aside with `mv PATH "$(mktemp -d)"` and tell the user where it is.

  - id: unknown-path
    on: delete
    commands: *deleters
    check: unknown_paths
    would: delete paths that cannot be told beforehand
    instead: Print the paths first and then name them, or guard the variable, as in `rm -rf "${DIR:?}"/*`.

  - id: wipe
    on: write
    check: wiped_files
    would: wipe content that git cannot bring back
    instead: >-
      Append or edit instead, use `cp -n` for a template, or start the line with `cp PATH "$(mktemp -d)" &&`.

  - id: replace
    on: edit
    mentions: secret_files
    check: replaced_secrets
    would: wipe secrets that git cannot bring back
    instead: Change single lines, as with `echo NAME=VALUE >> PATH`, or ask the user to.

  - id: device
    on: write
    mentions: devices
    commands:
      - { run: [mkfs*, mke2fs, mkswap, newfs*, blkdiscard, cryptsetup luksFormat, cryptsetup erase, pvcreate,
          nvme format] }
      - { run: wipefs, options: [-a, --all, -o], without: [-n, --no-act] }
      - { run: [fdisk, sfdisk, gdisk, sgdisk], without: [-l, --list, -d, --dump, -p, --print] }
      - { run: parted, operands: [mklabel, mktable, mkpart, rm, resizepart] }
      - { run: diskutil, operands: [erase*, zeroDisk, secureErase, partitionDisk] }
    check: devices
    would: overwrite a disk
    instead: Leave that to the user. An image file in the project or a temporary folder is fine.

  - id: permissions
    commands:
      - { run: [chmod, chown, chgrp, setfacl], options: [-R, --recursive] }
      - { run: [chmod, chown], operands: [/, /etc, /etc/passwd, /etc/shadow, /etc/sudoers, /usr] }
    check: permissions
    would: change owners or modes throughout, with no way back
    instead: Name the files that need it, as in `chmod u+x PATH`.
