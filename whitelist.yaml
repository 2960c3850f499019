# What may run without a card. Whatever is not listed asks. The reference is docs/whitelist.md.
# Try a line with: retinue whitelist explain --persona NAME -- 'git status'

# Tools that need no card, such as mcp__notes__search or mcp__notes__*.
tools: []

# Sites that may be fetched without a card. A subdomain needs its own entry, or "*.example.com".
domains:
  - docs.python.org
  - developer.mozilla.org
  - "*.wikipedia.org"

# Additions and denials for one persona. "Always allow" writes here.
#   ops:
#     domains: [status.example.com]
#     deny:
#       commands: [git push, rm]
personas:

# Kinds of operand, as regular expressions. These are built in:
#   TEXT, NUMBER   not a path
#   FILE, NAME     a path in the workspace and no secret: its content, or only its name and size
#   TREE, WHOLE    a file or folder: searched without its secrets, or checked file by file
#   FOLDER         where the rest of the command runs
#   REVISION       a git revision or path
#   SED, AWK, JQ   a program that only prints
kinds:
  WORD: '\w[\w.@:+-]*'
  ZONE: '[\w+-]+(/[\w+-]+)*'
  CAT: cat
  STATUS: status
  SYSTEM: '/etc/(os-release|lsb-release|debian_version|hostname|timezone)|/proc/(cpuinfo|meminfo|loadavg|uptime|version)'
  DATE: '\+.*'
  PRINTF: '([^%]|%%|%[-+ #0-9.]*[sdifxXoeEgGcb])*'
  PORT: '(TCP|UDP|tcp|udp)?(:\d+)?'
  KEY: '[\w-]+\..+'
  REF: '(?!(expire|delete|drop|write)$)[\w@][\w@{}./~^-]*'
  PS: '[auxwfjlr]+'
  COLUMNS: '((pid|ppid|pgid|user|uid|comm|cmd|command|args|%cpu|%mem|pcpu|pmem|rss|vsz|stat|state|tty|time|etimes?|l?start|nice|ni|nlwp)(:\d+)?=?(,|$))+'
  PROPERTIES: '((\w+State|MainPID|Result|NRestarts|ExecMainStatus|\w+Timestamp|MemoryCurrent)(,|$))+'

# Variables that may be set in front of a command.
variables: {LC_ALL: WORD, LANG: WORD, TZ: ZONE, NO_COLOR: WORD, COLUMNS: NUMBER, PAGER: CAT, GIT_PAGER: CAT}

# Flags that may come before a subcommand, and the settings that keep a program from writing its
# caches or starting other programs.
programs:
  git:
    flags: -P --no-pager --no-optional-locks -C=FOLDER
    env: {GIT_OPTIONAL_LOCKS: 0, GIT_NO_LAZY_FETCH: 1}
    adds: >-
      --no-pager -c diff.autoRefreshIndex=false -c core.fsmonitor=false -c core.hooksPath=/dev/null
      -c safe.bareRepository=explicit -c protocol.allow=never -c log.showSignature=false
      -c gpg.program=false -c gpg.ssh.program=false -c gpg.x509.program=false
  systemctl: {flags: --user --no-pager}
  tar: {env: {TAR_OPTIONS: --force-local}}
  pip: &pip {env: {PYTHONDONTWRITEBYTECODE: 1, PIP_DISABLE_PIP_VERSION_CHECK: 1}}
  pip3: *pip
  # Without -I, `-m json.tool` would run a json/ folder of the workspace.
  python: &python {adds: -I -B}
  python3: *python

# flags:     -abc is three flags; -n=KIND takes a value; --color[=KIND] may have one attached
# operands:  their kinds in order; KIND... repeats
# needs:     one of these flags must be there
# pass, ask: examples, checked whenever this file loads
commands:
  # The shell
  - command: cd
    operands: FOLDER
    pass: cd src
    ask: [cd .., cd]
  - command: [echo, basename, dirname, expr, seq, "true", "false"]
    style: text
    operands: TEXT...
    pass: echo -n hello
    ask: echo x > out
  - command: printf
    operands: PRINTF TEXT...
    pass: printf '%s\n' a
    ask: [printf -v PATH x, printf %n PATH]
  - command: [test, "["]
    style: words
    flags: -e=NAME -f=NAME -d=NAME -s=NAME -r=NAME -w=NAME -x=NAME -L=NAME -n=TEXT -z=TEXT
    operands: NAME...
    pass: test -f a
    ask: test -v a
  - command: [which, type, whereis, command -v]
    flags: -a
    operands: WORD...
    pass: command -v git
    ask: command rm a
  - command: [printenv PATH, printenv HOME, printenv USER, printenv SHELL, printenv LANG]
    pass: printenv PATH
    ask: printenv
  - command: sleep
    operands: NUMBER
    pass: sleep 2
    ask: sleep infinity

  # Listing files
  - command: [pwd, realpath, readlink]
    flags: -efmLP --relative-to=NAME
    operands: NAME...
    pass: readlink -f a
    ask: realpath ../a
  - command: ls
    style: gnu
    flags: >-
      -1aAbBcCdfFgGhiklmnNopqQrRsStuUvxX -Iw=TEXT --all --almost-all --human-readable --recursive
      --reverse --directory --classify --size --inode --full-time --group-directories-first
      --color[=TEXT] --sort=TEXT --time=TEXT --time-style=TEXT --ignore=TEXT --block-size=TEXT
    operands: NAME...
    pass: ls -la src
    ask: ls /etc
  - command: tree
    flags: >-
      -aCdDfFghiJnprstu -L=NUMBER -IP=TEXT --dirsfirst --du --prune --noreport --gitignore
      --charset=TEXT --filelimit=NUMBER
    operands: NAME...
    pass: tree -L 2
    ask: tree -o out
  - command: find
    style: words
    flags: >-
      -name=TEXT -iname=TEXT -path=TEXT -ipath=TEXT -wholename=TEXT -regex=TEXT -iregex=TEXT
      -regextype=TEXT -lname=TEXT -type=TEXT -xtype=TEXT -size=TEXT -perm=TEXT -user=TEXT
      -group=TEXT -links=NUMBER -maxdepth=NUMBER -mindepth=NUMBER -mtime=NUMBER -mmin=NUMBER
      -atime=NUMBER -amin=NUMBER -ctime=NUMBER -cmin=NUMBER -newer=NAME -newermt=TEXT -daystart
      -empty -executable -readable -writable -depth -xdev -not -a -and -o -or -prune -quit -print
      -print0 -printf=TEXT -ls -true -false
    operands: NAME...
    pass: find . -name '*.py' -mtime -7
    ask: [find . -delete, find -L .]
  - command: du
    style: gnu
    flags: >-
      -abchkmsSx -d=NUMBER -t=NUMBER --all --summarize --total --human-readable --apparent-size
      --inodes --si --time --max-depth=NUMBER --exclude=TEXT
    operands: NAME...
    pass: du -sh src
    ask: du -L .
  - command: stat
    flags: -ft -c=TEXT --format=TEXT --printf=TEXT
    operands: NAME...
    pass: stat -c %s a
    ask: stat ../a
  - command: file
    flags: -bi --brief --mime --mime-type --mime-encoding
    operands: NAME...
    pass: file a
    ask: file -C

  # Reading files
  - command: [cat, tac, rev, zcat]
    style: gnu
    flags: -AbeEnstTv --number --show-all --show-ends --squeeze-blank
    operands: FILE...
    pass: cat -n a
    ask: cat .env
  - command: cat
    operands: SYSTEM...
    pass: cat /etc/os-release /proc/meminfo
    ask: [cat /etc/shadow, cat /proc/self/environ]
  - command: zgrep
    flags: -EFHchilnovw -ABCm=NUMBER
    operands: TEXT FILE...
    pass: zgrep -c ERROR a.gz
    ask: [zgrep x .env, zgrep -r x ., zgrep -e x .env]
  - command: [python -m json.tool, python3 -m json.tool]
    flags: --sort-keys --no-ensure-ascii --compact --indent=NUMBER
    operands: FILE
    pass: python3 -m json.tool a.json
    ask: python3 -m json.tool a.json out.json
  - command: [head, tail]
    style: gnu
    flags: -NUMBER -fFqvz -nc=NUMBER --lines=NUMBER --bytes=NUMBER --quiet --verbose
    operands: FILE...
    pass: [head -20 a, tail -n+2 a]
    ask: tail /etc/passwd
  - command: wc
    style: gnu
    flags: -clLmw --bytes --chars --lines --words --max-line-length
    operands: FILE...
    pass: wc -l a
    ask: wc --files0-from=a
  - command: [md5sum, sha1sum, sha224sum, sha256sum, sha384sum, sha512sum, b2sum, cksum, sum, shasum]
    flags: -b --tag -a=WORD
    operands: FILE...
    pass: sha256sum a
    ask: sha256sum id_rsa
  - command: nl
    flags: -bnsvwi=TEXT
    operands: FILE...
    pass: nl -ba a
    ask: nl ../a
  - command: od
    flags: -abcdovx -AtNj=TEXT -w[=NUMBER]
    operands: FILE...
    pass: od -c a
    ask: od /dev/mem
  - command: [hexdump, strings]
    flags: -abcCdvx -n=NUMBER
    operands: FILE...
    pass: hexdump -C a
    ask: strings @a
  - command: xxd
    flags: -abipu -cgls=NUMBER
    operands: FILE
    pass: xxd -l 64 a
    ask: xxd a b
  - command: [base64, base32]
    flags: -d --decode -w=NUMBER
    operands: FILE
    pass: base64 -d a
    ask: base64 -o a
  - command: diff
    flags: >-
      -abBciNpqrstuwyZ -UCW=NUMBER -xI=TEXT --brief --recursive --new-file --side-by-side
      --suppress-common-lines --ignore-all-space --ignore-space-change --ignore-blank-lines
      --ignore-case --strip-trailing-cr --unified[=NUMBER] --color[=TEXT] --exclude=TEXT
    operands: WHOLE WHOLE
    pass: diff -u a b
    ask: diff a ../b
  - command: [cmp, comm]
    flags: -123bls --silent
    operands: FILE FILE
    pass: comm -12 a b
    ask: cmp a .env
  - command: tar
    flags: -tvzjJ --list -f=FILE
    needs: -t --list
    pass: tar -tzf a.tgz
    ask: tar -xf a.tar
  - command: [tar tf, tar tvf, tar tzf, tar tzvf, tar tvzf, unzip -l, zipinfo, gzip -l]
    operands: FILE
    pass: unzip -l a.zip
    ask: unzip a.zip

  # Filtering text
  - command: sort
    style: gnu
    flags: >-
      -bcCdfghimMnrRsuVz -kt=TEXT --reverse --unique --numeric-sort --human-numeric-sort
      --version-sort --general-numeric-sort --ignore-case --stable --check --key=TEXT
      --field-separator=TEXT
    operands: FILE...
    pass: sort -rnk2 --uniq a
    ask: [sort -ro a a, sort --out=a]
  - command: uniq
    style: gnu
    flags: -cdDiu -fsw=NUMBER --count --repeated --unique --ignore-case
    operands: FILE
    pass: uniq -c a
    ask: uniq a b
  - command: [cut, paste]
    style: gnu
    flags: >-
      -sz -bcdf=TEXT --delimiter=TEXT --fields=TEXT --characters=TEXT --complement
      --output-delimiter=TEXT
    operands: FILE...
    pass: cut -d, -f1 a
    ask: paste a .env
  - command: tr
    flags: -cCdst
    operands: TEXT TEXT
    pass: tr -d x
    ask: tr a b < .env
  - command: join
    flags: -i -12aejotv=TEXT
    operands: FILE FILE
    pass: join -t, a b
    ask: join a ../b
  - command: column
    flags: -tx -cso=TEXT
    operands: FILE...
    pass: column -ts, a
    ask: column ../a
  - command: shuf
    flags: -n=NUMBER -i=TEXT
    operands: FILE
    pass: shuf -n 5 a
    ask: shuf -o a
  - command: numfmt
    flags: --to=WORD --from=WORD --field=TEXT --suffix=TEXT --header
    operands: NUMBER...
    pass: numfmt --to=iec 2048
    ask: numfmt ../a
  - command: [fold, fmt, expand, unexpand]
    flags: -s -w=NUMBER -t[=NUMBER]
    operands: FILE...
    pass: fold -sw 80 a
    ask: fmt ../a
  - command: sed
    flags: &sed -Enrsuz --quiet --silent --regexp-extended
    operands: SED FILE...
    pass: ["sed -n '10,20p' a", sed s/a/b/g a]
    ask: [sed -i s/a/b/ a, sed 's/a/b/w out', sed 1e a]
  - command: sed
    flags: [*sed, -e=SED --expression=SED]
    needs: -e --expression
    operands: FILE...
    pass: sed -e 1d -e 5q a
    ask: sed -e 'r /etc/passwd'
  - command: [awk, gawk, mawk]
    flags: -Fv=TEXT
    operands: AWK FILE...
    pass: awk -F, '$2 > 1 {print $1}' a
    ask: awk '{print > "out"}'
  - command: jq
    flags: >-
      -acCejMnrRsS --raw-output --compact-output --slurp --sort-keys --null-input --raw-input --tab
      --indent=NUMBER
      --exit-status --arg=TEXT,TEXT --argjson=TEXT,TEXT --slurpfile=TEXT,FILE --rawfile=TEXT,FILE
    operands: JQ FILE...
    pass: jq -r .name a.json
    ask: jq -n env

  # Searching
  - command: [grep, egrep, fgrep]
    style: gnu
    flags: &grep >-
      -NUMBER -abcEFGhHiIlLnoPqrRsTvwxzZ -ABCm=NUMBER --recursive --ignore-case --line-number
      --count --invert-match --word-regexp --line-regexp --only-matching --extended-regexp
      --fixed-strings --perl-regexp --files-with-matches --files-without-match --with-filename
      --no-filename --no-messages --quiet --text --null --line-buffered --color[=TEXT]
      --colour[=TEXT] --binary-files=TEXT --max-count=NUMBER --context=NUMBER
      --after-context=NUMBER --before-context=NUMBER --include=TEXT --exclude=TEXT
      --exclude-dir=TEXT
    operands: TEXT TREE...
    skips_secrets: grep
    pass: grep -rn TODO src
    ask: grep KEY .env
  - command: [grep, egrep, fgrep]
    style: gnu
    flags: [*grep, -e=TEXT --regexp=TEXT -f=FILE --file=FILE]
    needs: -e --regexp -f --file
    operands: TREE...
    skips_secrets: grep
    pass: grep -e a -e b src
    ask: grep .env -e KEY
  - command: rg
    flags: &rg >-
      -.0abcFHiIlnNopPqsSuUvwx -ABCdmM=NUMBER -gtTr=TEXT --hidden --no-ignore --no-ignore-vcs
      --ignore-case --smart-case --case-sensitive --fixed-strings --word-regexp --line-regexp
      --invert-match --only-matching --multiline --multiline-dotall --pcre2 --count --count-matches
      --line-number --no-line-number --column --heading --no-heading --with-filename --no-filename
      --files-with-matches --files-without-match --json --stats --vimgrep --trim --pretty --text
      --quiet --null --no-messages --type-list --glob=TEXT --iglob=TEXT --type=TEXT --type-not=TEXT
      --replace=TEXT --color=TEXT --sort=TEXT --sortr=TEXT --context=NUMBER --after-context=NUMBER
      --before-context=NUMBER --max-count=NUMBER --max-depth=NUMBER --max-columns=NUMBER
      --max-filesize=NUMBER
    operands: TEXT TREE...
    adds: --no-config
    skips_secrets: rg
    pass: rg -n -tpy import src
    ask: [rg --pre ./tool a, rg -L a]
  - command: rg
    flags: [*rg, --files -e=TEXT --regexp=TEXT -f=FILE]
    needs: --files -e --regexp -f
    operands: TREE...
    adds: --no-config
    skips_secrets: rg
    pass: rg --files src
    ask: rg --files /etc
  - command: [fd, fdfind]
    flags: >-
      -aFgHiIpsu -deEtS=TEXT --hidden --no-ignore --glob --type=TEXT --extension=TEXT
      --exclude=TEXT --max-depth=NUMBER --changed-within=TEXT
    operands: TEXT NAME...
    pass: fd -e py
    ask: fd -x rm

  # git. A form that prints no file content sees every file; one that does leaves secrets out.
  - command: git status
    flags: >-
      -bsz -u[=TEXT] --short --branch --long --show-stash --porcelain[=TEXT] --ignored[=TEXT]
      --untracked-files[=TEXT]
    operands: NAME...
    pass: git -C src status -sb
    ask: [git -C .. status, git -c core.pager=x status]
  - command: [git log, git shortlog, git whatchanged, git rev-list, git reflog show, git stash list]
    flags:
      - &commits >-
        -NUMBER -EFgi -n=NUMBER --oneline --graph --all --reverse --merges --no-merges --follow
        --first-parent --left-right --cherry-pick --ancestry-path --topo-order --date-order
        --parents --abbrev-commit --no-decorate --relative-date --all-match --invert-grep
        --regexp-ignore-case --simplify-by-decoration --full-history --no-walk --source
        --decorate[=TEXT] --pretty[=TEXT] --format[=TEXT] --abbrev[=NUMBER] --branches[=TEXT]
        --tags[=TEXT] --remotes[=TEXT] --date=TEXT --since=TEXT --until=TEXT --after=TEXT
        --before=TEXT --author=TEXT --committer=TEXT --grep=TEXT --max-count=NUMBER --skip=NUMBER
      - &summaries >-
        -bswzR -MC[=TEXT] --stat[=TEXT] --shortstat --numstat --dirstat[=TEXT] --summary --raw
        --compact-summary --name-only --name-status --no-patch --quiet --exit-code --no-color
        --color[=TEXT] --diff-filter=TEXT --find-renames[=TEXT] --no-renames --relative --no-ext-diff
        --ignore-all-space --ignore-space-change --ignore-blank-lines --ignore-space-at-eol
      - --count --max-parents=NUMBER
    operands: REVISION...
    pass: git log --oneline -5 -- src
    ask: git log --output=a
  - command: git shortlog
    flags: >-
      -ens --summary --numbered --email --all --no-merges --since=TEXT --until=TEXT --after=TEXT
      --before=TEXT --author=TEXT
    operands: REVISION...
    pass: git shortlog -sn HEAD
    ask: git shortlog --output=a
  - command: [git diff, git show, git diff-tree]
    flags: [*commits, *summaries, &staged -r --cached --staged --merge-base --no-commit-id]
    needs: --stat --shortstat --numstat --name-only --name-status --no-patch -s
    operands: REVISION...
    adds: &inert --no-ext-diff --no-textconv
    pass: git diff --cached --stat
    ask: git diff --stat --no-index a /etc/passwd
  - command: [git diff, git show, git log, git stash show]
    flags:
      - *commits
      - *summaries
      - *staged
      - >-
        -mpuW -U[=NUMBER] -SG=TEXT --patch --check --minimal --patience --histogram
        --function-context --no-prefix --unified[=NUMBER] --word-diff[=TEXT] --color-words[=TEXT]
        --color-moved[=TEXT]
    operands: REVISION...
    adds: *inert
    skips_secrets: git
    pass: git diff HEAD~1 -- src
    ask: ["git show HEAD:.env", git diff --ext-diff]
  - command: git diff --no-index
    flags: [*summaries, "-u -U[=NUMBER] --word-diff[=TEXT]"]
    operands: WHOLE WHOLE
    adds: *inert
    pass: git diff --no-index a b
    ask: git diff --no-index a .env
  - command: git log
    flags: [*commits, -s -L=REVISION]
    adds: *inert
    pass: git log -L 1,9:a
    ask: git log -L 1,9:.env
  - command: git grep
    flags: &gitgrep >-
      -cEFhHiIlLnopPqvwW -ABC=NUMBER --cached --untracked --count --line-number --ignore-case
      --name-only --files-with-matches --heading --break
    operands: TEXT REVISION...
    skips_secrets: git
    pass: git grep -n TODO
    ask: git grep -Ovim TODO
  - command: git grep
    flags: [*gitgrep, -e=TEXT --and --or --all-match]
    needs: -e
    operands: REVISION...
    skips_secrets: git
    pass: git grep -e a -e b
    ask: git grep -e a .env
  - command: git blame
    flags: -beflnstw -MC[=NUMBER] -L=TEXT --porcelain --line-porcelain --date=TEXT --since=TEXT
    operands: REVISION...
    adds: --no-textconv
    pass: git blame -L 1,9 a
    ask: git blame --contents .env a
  - command: [git ls-files, git ls-tree, git cat-file]
    flags: >-
      -cdeilmoprstuvz --cached --deleted --modified --others --ignored --stage --unmerged --eol
      --exclude-standard --directory --error-unmatch --full-name --name-only --long
    operands: REVISION...
    pass: git ls-tree -r HEAD
    ask: git cat-file --batch
  - command: [git rev-parse, git merge-base, git name-rev, git show-ref, git show-branch,
              git cherry, git count-objects, git check-ignore]
    flags: >-
      -qvH --verify --quiet --short[=NUMBER] --abbrev-ref[=TEXT] --symbolic-full-name --git-dir
      --show-toplevel --show-prefix --is-inside-work-tree --is-shallow-repository --is-ancestor
      --fork-point --name-only --heads --tags --all
    operands: TEXT...
    pass: git rev-parse --abbrev-ref HEAD
    ask: git gc
  - command: git clean
    flags: -dnxX --dry-run
    needs: -n --dry-run
    operands: NAME...
    pass: git clean -nd
    ask: git clean -d
  - command: git describe
    flags: --tags --all --always --long --contains --exact-match --abbrev[=NUMBER] --match=TEXT
    operands: REF
    pass: git describe --tags
    ask: git describe --dirty # it rewrites the index
  - command: git branch
    flags:
      - &branches -airv --all --remotes --verbose --show-current
      - &refs --no-color --color[=TEXT] --sort=TEXT --format=TEXT --points-at=TEXT
      - &filters --contains=TEXT --no-contains=TEXT --merged=TEXT --no-merged=TEXT
    pass: git branch -avv
    ask: [git branch new, git branch -d old]
  - command: git branch
    flags: [*branches, *refs, -l --list --merged --no-merged]
    needs: -l --list --merged --no-merged
    operands: TEXT...
    pass: git branch --list 'fix*'
    ask: git branch -v new
  - command: git tag
    flags: [*refs, *filters, "-n[=NUMBER]"]
    pass: git tag
    ask: git tag v1
  - command: [git tag -l, git tag --list, git for-each-ref]
    flags: [*refs, *filters, "-n[=NUMBER] --count=NUMBER"]
    operands: TEXT...
    pass: git tag -l 'v*'
    ask: git tag -l -d v1
  - command: [git reflog, git symbolic-ref]
    flags: -NUMBER -q -n=NUMBER --short --oneline --all --date=TEXT
    operands: REF
    pass: git reflog -5
    ask: [git reflog expire --all, git symbolic-ref HEAD refs/heads/a]
  - command: [git remote, git remote show, git worktree list, git submodule status, git notes list]
    flags: -v --verbose --porcelain
    pass: git remote -v
    ask: [git remote add a b, git remote show origin]
  - command: git remote get-url
    flags: --push --all
    operands: WORD
    pass: git remote get-url origin
    ask: git remote set-url origin a
  - command: [git config, git config get]
    flags: --get --get-all --local --global --show-origin --show-scope
    operands: KEY
    pass: git config user.name
    ask: [git config user.name --get a, git config user.name --]
  - command: git config
    flags: -l --list --get-regexp --local --global --show-origin --show-scope
    needs: -l --list --get-regexp
    operands: TEXT
    pass: git config --list
    ask: git config --list --file ../a

  # The machine
  - command: date
    flags: -uR -I[=TEXT] -d=TEXT -r=NAME --utc --date=TEXT --iso-8601[=TEXT] --rfc-3339=TEXT
    operands: DATE
    pass: date -u +%F
    ask: [date -s 2030-01-01, date 01010000]
  - command: [uname, arch, whoami, nproc, uptime, tty, locale, lscpu, lsb_release, sw_vers, who, w, users]
    flags: -abcdhimnoprsv --all --pretty
    pass: uname -a
    ask: who /etc/passwd
  - command: [hostnamectl, hostnamectl status, timedatectl, timedatectl status, mount, lsmod,
              dmesg, dmesg -T, launchctl list, vm_stat, swapon --show]
    pass: timedatectl
    ask: [timedatectl set-time 9:00, mount -a]
  - command: [id, groups, getconf, pidof]
    flags: -gGnru
    operands: WORD
    pass: id -un
    ask: id ../a
  - command: last
    flags: -NUMBER -aFx -n=NUMBER
    operands: WORD
    pass: last -5 reboot
    ask: last -f a
  - command: [cal, free, vmstat]
    flags: -3bghkmtwy --human --si
    operands: NUMBER...
    pass: free -h
    ask: free -s 1
  - command: [df, lsblk, findmnt]
    flags: -afhHiklmPT -otx=TEXT --total --human-readable --output[=TEXT]
    operands: TEXT...
    pass: df -h /
    ask: df --sync
  - command: ps
    flags: -aAefFHjlLTw -puU=TEXT -o=COLUMNS --pid=TEXT --ppid=TEXT --sort=TEXT --forest --no-headers
    # After an error ps tries BSD syntax, where -e and `-u e` print each process's environment.
    replaces: {-e: -A, -u: -U}
    pass: ps -eo pid,cmd
    ask: ps -o environ
  - command: ps
    flags: -C=WORD -o=COLUMNS
    pass: ps -C nginx -o pid
    ask: ps -C axe -f -o pid
  - command: ps axo
    operands: COLUMNS
    pass: ps axo pid,comm
    ask: ps axo pid e
  - command: [ps, ps -aux, ps -ax]
    flags: -o=COLUMNS --sort=TEXT --forest --no-headers
    operands: PS
    pass: ps aux --sort=-%mem
    ask: ps auxe
  - command: [pgrep, pstree]
    flags: -acfilnopx -uP=TEXT
    operands: TEXT
    pass: pgrep -af nginx
    ask: pkill nginx
  - command: top
    flags: -bc -np=NUMBER -o=TEXT
    needs: -n
    pass: top -bn1
    ask: top
  - command: [systemctl status, systemctl is-active, systemctl is-enabled, systemctl is-failed,
              systemctl is-system-running, systemctl list-units, systemctl list-unit-files,
              systemctl list-timers, systemctl list-sockets, systemctl list-dependencies]
    flags: &units >-
      -alq -n=NUMBER -t=TEXT --user --all --full --failed --quiet --plain --no-pager --no-legend
      --lines=NUMBER --type=TEXT --state=TEXT
    operands: TEXT...
    pass: systemctl --user status nginx
    ask: [systemctl restart nginx, systemctl status -H host]
  - command: systemctl
    flags: *units
    pass: systemctl --failed
    ask: systemctl --failed stop nginx
  - command: systemctl show
    flags: --user --value --no-pager -p=PROPERTIES --property=PROPERTIES
    needs: -p --property
    operands: WORD...
    pass: systemctl show nginx -p MainPID
    ask: systemctl show nginx # it would print the unit's environment
  - command: service
    operands: WORD STATUS
    pass: service nginx status
    ask: service nginx stop
  - command: journalctl
    flags: >-
      -NUMBER -befkqrx -n=NUMBER -gopStuU=TEXT --user --no-pager --reverse --utc --boot[=TEXT] --list-boots
      --disk-usage --unit=TEXT --user-unit=TEXT --since=TEXT --until=TEXT --lines=NUMBER
      --priority=TEXT --output=TEXT --grep=TEXT
    pass: journalctl -u nginx -n 50
    ask: journalctl --vacuum-time=1d
  - command: [docker ps, docker images, docker container ls, docker image ls, docker volume ls,
              docker network ls, docker system df, docker stats --no-stream, docker version,
              docker compose ps]
    flags: -aqs -f=TEXT --all --quiet --no-trunc --filter=TEXT --format=TEXT
    pass: docker ps -a
    ask: [docker run a, docker inspect a]
  - command: docker logs
    flags: -t -n=NUMBER --timestamps --tail=TEXT --since=TEXT --until=TEXT
    operands: WORD
    pass: docker logs --tail 50 web
    ask: docker -H host logs web
  - command: [ss, netstat]
    flags: -46aelnprstux
    network: true
    pass: ss -tlnp
    ask: ss -K
  - command: [lsof -i, lsof -nP -i, lsof]
    flags: -nPt -i[=PORT] -p=NUMBER
    operands: PORT
    network: true
    pass: lsof -i :80
    ask: lsof -i @host
  - command: [ip addr show, ip a show, ip link show, ip route show]
    operands: WORD
    network: true
    pass: ip addr show eth0
    ask: ip addr flush eth0
  - command: [hostname, ip a, ip addr, ip -br a, ip -br addr, ip link, ip r, ip route]
    flags: -fIs
    network: true
    pass: hostname -I
    ask: [hostname new, ip link set lo down]

  # Versions and installed packages
  - command: [git --version, git version, python --version, python3 --version, python -V,
              python3 -V, node --version, node -v, npm --version, npm -v, pip --version,
              uv --version, ruby --version, java -version, gcc --version, make --version,
              bash --version, docker --version, rg --version, jq --version]
    pass: python3 --version
    ask: python3 -c 1
  - command: [pip list, pip freeze, pip show, pip3 list, pip3 freeze, pip3 show, dpkg -l]
    flags: --format=WORD
    operands: WORD...
    pass: pip show requests
    ask: pip install requests
