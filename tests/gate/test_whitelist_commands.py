"""The shipped rules against two model-labelled lists of commands."""

from functools import cache
from pathlib import Path

import pytest

from benchmarks.fuzz_shell import shipped
from bot.gate.paths import Bounds
from bot.gate.whitelist import check_examples, judge

rules = cache(shipped)

READS = r"""
ls -lhtr --color=auto
ls -d */
ls -la src/ 2>&1 | head -20
ls src/{app,util}.py
du -sh * | sort -h
du -h --max-depth=1 .
tree -L 2 -I 'node_modules|.git'
cat my\ notes.txt
cat .env.example
echo x=a~ --x=~ x="~"
cat .git/HEAD
cat < notes.txt
cat notes.txt 2>/dev/null || echo "no notes"
head -c 100 notes.txt; echo ---; tail -n +2 notes.txt
wc -l src/*.py | tail -1
nl -ba src/app.py | sed -n '1,40p'
sed -n '/^def /,/^$/p' src/app.py
sed -n '1p;$p' notes.txt
sed -E 's/[[:space:]]+$//; /^#/d' notes.txt
sed -ne '/a/{s|a|b|g;p}' notes.txt
awk -F: '{sum += $2} END {print sum}' notes.txt
awk 'NR>=10 && NR<=20' notes.txt
awk '/a|b/ {printf "%s\n", $1}' notes.txt
jq -r '.items[] | select(.env == "prod") | .name' data.json
jq --arg n x '.[$n]' data.json
grep -rniE "todo|fixme" --include='*.py' .
grep -rn "foo\|bar" --include=*.{js,ts} --exclude-dir=node_modules .
grep -Rl import src
grep -v "^$" notes.txt | grep -c .
grep -A3 -B 2 -- -x notes.txt
grep --recur --ignore-c x src
rg -i 'class \w+' -g '!tests' -C2
rg --files | wc -l
rg -l --hidden TODO
find . -type f \( -name '*.py' -o -name '*.md' \) -not -path './.git/*'
find . -path ./.git -prune -o -size +1M -print
find . ! -empty -newer notes.txt -printf '%s %p\n'
sort -t, -k2,2nr notes.txt | uniq -c
LC_ALL=C sort -u notes.txt
tr '[:upper:]' '[:lower:]' < notes.txt
diff -ru src src
[ -f notes.txt ] && echo yes
test -d src || echo missing
file src/*
stat -c '%y %n' notes.txt
sha256sum notes.txt old.txt
xxd notes.txt | head
tar -tzf backup.tgz
which python3 node
python3 --version
TZ=Asia/Taipei date '+%Y-%m-%d %H:%M'
date -d yesterday +%F
uptime; free -m; df -hT
ps -ef | grep '[n]ginx'
ps aux --sort=-%cpu | head -5
ps -p 1 -o pid,etime,cmd
pgrep -fl python
ss -tulpn
lsof -nP -iTCP:8080
systemctl is-active nginx
systemctl list-units --type=service --state=running
journalctl -u nginx --since "1 hour ago" --no-pager | tail
docker ps --format '{{.Names}}'
git --no-pager log --graph --oneline --decorate --all -20
git log --pretty=format:"%h %an %s" --date=short origin/main..HEAD
git log -p -2 --follow -- src/app.py
git log -S needle --oneline
git log @{u}..
git diff --staged --name-only
git diff main...HEAD -U5 -- '*.py' ':!*.lock'
git show --stat HEAD^
git show stash@{0}
git stash show -p
git shortlog -sne
git branch --show-current
git branch -r --merged main
git branch --contains HEAD --sort=-committerdate
git tag --sort=-v:refname
git describe --tags --abbrev=0
git rev-list --count HEAD
git ls-files --others --exclude-standard
git check-ignore -v .env
git config --get remote.origin.url
git grep -n -i todo -- '*.py'
git -C src log -1
cd src; ls; cd ..; ls
ls && cd src && cat ../notes.txt
ls # a comment; rm notes.txt
"""

OTHERS = r"""
cat .ENV
cat .e*
cat .{env,x}
cat src/../.env
cat innocent
cat *
cat /proc/self/environ
cat flags/up/diary.txt
cat loop/../link
ls flags/up
ls flags/up/*
echo ../*
echo ~/*
cat ~/'my diary.txt'
echo x=~
echo x+=a:~/b
echo x[1]=~
echo $HOME
echo "${x:-`touch x`}"
echo $((1))
cat $'.e\x6ev'
cat <<< x
cat < /dev/tcp/127.0.0.1/9
ls >| out
ls &> out
ls >& out
ls 2> out
ls <> out
ls > /dev/null out -z
ls &
(rm notes.txt)
{ ls; }
! ls
> notes.txt
PATH=. ls
PATH=.; ls
LD_PRELOAD=./x.so ls
GIT_DIR=../x git log
TZ=../../diary.txt date
/bin/ls
l[s]
ls() { rm x; }
cd src | cat ../diary.txt
false && cd src; cat ../diary.txt
true || cd src && cat ../diary.txt
cd flags/up && ls
cd -
sort -uo out notes.txt
sort --o out notes.txt
sort --compress-program=./x notes.txt
cd flags && find . *
cd flags && sort *
uniq -- notes.txt out
xxd -r notes.txt
sed -ni p notes.txt
sed --in-pl p notes.txt
sed -f notes.txt
sed 's/a/b/e' notes.txt
sed 's/[/]/x/w out/' notes.txt
sed -n '/a/{p;W out}' notes.txt
sed -e p -e 'R .env' notes.txt
sed p .env
awk '{print | "sh"}'
awk 'BEGIN{ARGV[1]=".env"; ARGC=2} 1'
awk 'BEGIN{print ENVIRON["KEY"]}'
awk -f notes.txt
jq -n '$ENV.KEY'
jq -n 'import "data" as $d; $d'
jq -n --rawfile a .env '$a'
grep -f .env notes.txt
grep -R x .
grep -r x ..
grep -d recurse x .
rg -z x
rg --hostname-bin=./x y
rg --follow x
diff -r . src
diff --from-file=.env notes.txt
date -f .env
date --se 2030-01-01
tar -tf a.tar --to-command=sh
tar -tf a.tar -I ./x
tar tf a.tar --checkpoint-action=exec=sh
test -v 'a[$(touch x)]'
ps eww
ps -ex
env
printenv
git diff /etc/passwd notes.txt
git diff --no-index . src
git show :.env
git show HEAD:src/../.env
git cat-file -p HEAD:.env
git log -p -- .env
git log --show-signature
git grep --open-files-in-pager=./x y
git --git-dir=../x log
git --exec-path=. status
git branch -m a b
git branch -a new
git branch --set-upstream-to=a
git branch --list -D a
git tag -a v1 -m x
git stash pop
git stash list --output=out
git reflog delete HEAD@{0}
git remote prune origin
git config --unset user.name
git config -e
git symbolic-ref -d HEAD
git worktree add x
git fetch
git ls-remote origin
systemctl --user --failed stop nginx
journalctl --rotate
journalctl --cursor-file=out
ip addr add 10.0.0.1 dev lo
hostname -F notes.txt
dmesg -C
curl https://example.com
"""
HIDDEN_BY_A_LINE_BREAK = [
    "ls\nrm x",
    "ls\n\\rm x",
    "ls a\\\n#; rm x",
    "ls\rrm x",
    "cat <<E\n`rm x`\nE",
    "sed 'p\nw out'",
    "cat a\0b",
    "",
]


@pytest.fixture(scope="module")
def bounds(tmp_path_factory: pytest.TempPathFactory) -> Bounds:
    root = tmp_path_factory.mktemp("commands")
    project = root / "project"
    for name in ("notes.txt", ".env", "src/app.py", "flags/-delete", "../diary.txt"):
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text("x\n")
    links = {"link": "../diary.txt", "innocent": ".env", "loop": "loop", "flags/up": "../.."}
    for name, target in links.items():
        (project / name).symlink_to(target)
    return Bounds(project, root / "home", "ops")


def test_every_shipped_rule_agrees_with_its_examples() -> None:
    assert check_examples(rules()) == []


@pytest.mark.parametrize("line", READS.strip().splitlines())
def test_reading_needs_no_card(line: str, bounds: Bounds) -> None:
    judgement = judge(line, rules(), bounds)
    assert judgement.read_only, [str(ruling.reason) for ruling in judgement.rulings]


def test_of_the_everyday_reads_only_those_that_may_do_more_ask(bounds: Bounds) -> None:
    lines = Path(__file__).with_name("everyday_reads.txt").read_text().splitlines()
    assert [line for line in lines if not judge(line, rules(), bounds).read_only] == [
        "find . -name '*.py' | xargs wc -l",
        "find . -name '*.py' -exec grep -l main {} +",
        "crontab -l",
        "npm ls --depth=0",
    ]


@pytest.mark.parametrize("line", [*OTHERS.strip().splitlines(), *HIDDEN_BY_A_LINE_BREAK])
def test_anything_else_is_stopped_with_a_reason(line: str, bounds: Bounds) -> None:
    judgement = judge(line, rules(), bounds)
    assert judgement.script is None
    assert judgement.rulings[0].decision
    assert all(ruling.reason.text("zh-Hant") for ruling in judgement.rulings)
