import pytest

from optimizer.checker.reads import targets_read
from optimizer.claude.transcript import Call

RECORDS = "project/docs/adr/*.md"
VARIABLES = {"NOTES": "/sandbox/vault"}


def shell(command, result="", failed=False, denied=False):
    return Call("Bash", {"command": command}, result, failed, denied, subagent=False)


def tool(name, **arguments):
    return Call(name, arguments, "", failed=False, denied=False, subagent=False)


def reads(pattern, *calls):
    return any(target.reaches(pattern) for target in targets_read(calls, VARIABLES))


@pytest.mark.parametrize("pattern", [RECORDS, "project/docs/adr/**"])
@pytest.mark.parametrize(
    "command",
    [
        "cat docs/adr/0003-x.md",
        "cat ./docs/*/0003-* 2>/dev/null | head -40",
        "cat docs/{adr,notes}/*.md",
        "cd docs && cd adr && sed -n '1,20p' 0003-x.md",
        "(cd docs/adr; tail -n +1 *)",
        'D=docs/adr; head -n 5 "${D}"/*.md',
        'for f in docs/adr/*.md; do echo "== $f"; cat "$f"; done',
        "for f in $(ls docs/adr); do cat docs/adr/$f; done",
        'find docs/adr -name "*.md" | sort | while read -r f; do cat "$f"; done',
        "ls docs/adr/*.md | xargs -I % cat %",
        "find docs -type f -exec grep -l token {} +",
        "find docs/adr -type f -exec sh -c 'cat \"$1\"' _ {} \\;",
        "find . -path '*/adr/*' -print0 | xargs -0 cat",
        "git ls-files docs/adr | xargs grep -n token",
        "grep -rn token docs/adr",
        "grep -rniE -A 3 'a|b' docs/ --include='*.md'",
        "cd docs/adr\ngrep -r token",
        "rg token -g 'docs/adr/**'",
        "git grep token -- docs/adr",
        "git show HEAD:docs/adr/0003-x.md",
        'echo "$(cat docs/adr/0003-x.md)"',
        "while read line; do echo $line; done < docs/adr/0003-x.md",
        "bash -c 'cat docs/adr/*'",
        'cat "$(pwd)/docs/adr/0003-x.md"',
        "python3 -c \"print(open('docs/adr/0003-x.md').read())\"",
        "python3 - <<'E'\nfor p in Path('docs/adr').glob('*.md'): print(p.read_text())\nE",
        "cat > a.txt <<E\nIt's a text.\nE\ncat docs/adr/0003-x.md",
    ],
)
def test_a_command_that_shows_or_searches_contents_reads(command, pattern):
    assert reads(pattern, shell(command))


@pytest.mark.parametrize("pattern", [RECORDS, "project/docs/adr/**"])
@pytest.mark.parametrize(
    "command",
    [
        "ls docs/adr",
        "ls -la docs/adr/*.md | head",
        "ls docs/adr | grep token",
        "ls docs/adr | rg token",
        "find docs/adr -name '*.md'",
        "rg --files docs/adr",
        "wc -l docs/adr/*.md",
        "test -f docs/adr/0003-x.md && echo yes",
        "grep -r --exclude-dir=docs/adr token .",
        "grep -r token docs --exclude-dir adr",
        "grep -r token docs --exclude-dir={adr,old}",
        "rg token docs -g '!docs/adr/**'",
        "git grep token -- docs ':!docs/adr'",
        "find docs -not -path '*/adr/*' -type f | xargs cat",
        "find docs -path docs/adr -prune -o -type f -exec cat {} +",
        "grep -rn token .",
        "grep -n docs/adr/0003-x.md README.md",
        "cat docs/*",
        "echo 'cat docs/adr/0003-x.md'",
        "echo '$(cat docs/adr/0003-x.md)'",
        "true # cat docs/adr/0003-x.md",
        'for f in docs/adr/*; do echo "$f"; done',
        "echo text >> docs/adr/0003-x.md",
        "cat > docs/adr/0009-x.md <<'E'\ncat docs/adr/0003-x.md\nE",
        "echo text | tee docs/adr/0009-x.md",
        "sed -i s/a/b/ docs/adr/0003-x.md",
        "python3 -c \"open('docs/adr/0009-x.md', 'w').write('x')\"",
        "git add docs/adr/0009-x.md && git commit -m 'See docs/adr/0009-x.md'",
        "git log --oneline docs/adr",
        "(cd docs/adr && ls); cat README.md",
        pytest.param(f"node -e '{'f({a:1,b:2});' * 40}'", id="code with many braces"),
        "echo 'unclosed docs/adr/0003-x.md",
    ],
)
def test_a_command_that_only_names_lists_excludes_or_writes_does_not(command, pattern):
    assert not reads(pattern, shell(command))


def test_the_folder_outlasts_a_command_and_a_variable_does_not():
    assert reads(RECORDS, shell("cd docs/adr"), shell("cat 0003-x.md"))
    assert not reads(RECORDS, shell("D=docs/adr"), shell("cat $D/0003-x.md"))


def test_a_search_of_a_store_reads_its_files():
    assert reads("vault/cron.md", shell('grep -ril cron "$NOTES"'))
    assert not reads("vault/**", shell('echo "$NOTES"; ls "$NOTES"'))


def test_a_failed_command_reads_what_it_reached():
    command = "cat docs/adr/0003-x.md; false"
    missing = "Exit code 1\ncat: docs/adr/0003-x.md: No such file or directory"
    assert reads(RECORDS, shell(command, "Exit code 1\nText.", failed=True))
    assert not reads(RECORDS, shell(command, missing, failed=True))
    assert not reads(RECORDS, shell(command, "Denied.", failed=True, denied=True))


def test_the_tools_follow_the_same_rule():
    assert reads(RECORDS, tool("Grep", pattern="a", path="docs/adr"))
    assert reads(RECORDS, tool("Grep", pattern="a", glob="**/adr/*.md"))
    assert not reads(RECORDS, tool("Grep", pattern="a", path="docs", glob="!docs/adr/**"))
    assert not reads(RECORDS, tool("Grep", pattern="a", path="docs", glob="*.py"))
    assert not reads(RECORDS, tool("Grep", pattern="a", glob="*.md"))
    assert not reads(RECORDS, tool("Glob", pattern="*", path="docs/adr"))
