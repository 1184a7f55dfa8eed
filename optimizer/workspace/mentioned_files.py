"""The files that a task speaks of, as far as patterns can tell without a model.

File names are found in any language. Plain references, such as "this view", are found in English
and, for the commonest nouns, in Russian, German, French, Spanish, Portuguese, Chinese and Japanese.
"""

import re
from dataclasses import dataclass

_EXTENSIONS = """adoc bash bib bpmn c cc cfg cjs clj cmake conf cpp cs css csv dart dmn docx drawio
    erl ex exs gif go gradle graphql h hpp hs htm html ini ipynb java jpeg jpg js json jsonl jsx kt
    kts lean lock log lua md mdx mjs mmd parquet pdf php pl plist png pptx proto ps1 puml py rb rs
    rst scala scss sh sql sqlite storyboard svelte svg swift tex tf toml ts tsv tsx txt urdf vue
    xacro xcodeproj xls xlsx xml yaml yml zig zsh""".split()
_PRODUCTS = """alpine.js angular.js backbone.js chart.js d3.js ember.js express.js llama.cpp
    moment.js nest.js next.js node.js nuxt.js p5.js react.js solid.js three.js vue.js""".split()

_PASTED = re.compile(r"```|^diff --git", re.MULTILINE)
_ADDRESS = re.compile(
    r"(?<![\w.+-])(?:\w+://|www\.|[\w.+-]+@\w|[\w.-]+\.(?:com|org|net|io|dev)/)[!-~]*", re.ASCII
)
# Chinese and Japanese put no space around a name, so their scripts end one.
_LETTER = r"[0-9A-Za-z_\u00c0-\u052f]"
_WORD = re.compile(rf"(?:[A-Z]:(?=[\\/]))?(?:{_LETTER}|[-.~/\\*])+")
_FILE = re.compile(rf".*{_LETTER}\.(?:{'|'.join(_EXTENSIONS)})|(?:.*/)?(?:Docker|Make|Gem)file")
_FOLDER = re.compile(
    r"(?:\./|~/|(?:src|lib|app|docs|tests?|scripts|packages|Sources)/(?=.*/))\w.*|\w[\w./-]*/"
)
_OUTSIDE = re.compile(r"/|~|\.\./|[A-Z]:/")
_TO_CREATE = re.compile(
    r"(?:\b(?:save|export|output|write|dump)\b[^.;,]{0,40}\b(?:as|to|into)"
    r"|\b(?:create|generate|scaffold|draft|call it|name it)(?: (?:an?|the|new|file|me))*"
    r"|\b(?:add|make|write|need|set up)(?: me)? an?(?: new)?"
    r"|\b(?:new|create|generate|write an?)\b[^.;,]{0,30}\b(?:called|named)"
    r"|\bnew(?: file)?|\brename \S+ to"
    r"|\b(?:сохрани|экспортируй|выгрузи)\w*[^.;,]{0,30} (?:в|как)(?: файл)?"
    r"|\b(?:создай|сгенерируй|назови)\w*(?: файл)?"
    r"|\b(?:erstelle|crée|crea|crie)(?: \w+){0,2}"
    r"|\b(?:speicher|enregistre|guarda|salv)\w*[^.;,]{0,30} (?:als|sous|como)"
    r"|保存[为到成]|创建|新建|生成)[\s:`'\"]*\Z",
    re.IGNORECASE,
)
_LOOK_BACK = 80

_THINGS = """app application branch button card class code codebase component config controller
    dataset diagram diff doc document draft endpoint file folder form function handler layout list
    manuscript method migration model module monolith notebook package page paper pipeline pr
    project query repo repository schema screen script service slide slider spreadsheet struct
    template test view workflow""".split()
_NOT_A_MODIFIER = r"(?!(?:a|an|the|to|in|into|as|is|for|with|of|on|and|or|kind|sort)\b)"
_REFERENCE = re.compile(
    r"\b(?:this|these|my|our|the (?:attached|existing|current|failing))"
    rf"(?: {_NOT_A_MODIFIER}[\w@-]+){{0,3}} (?:{'|'.join(_THINGS)})(?:e?s)?\b"
    r"|\bthe (?:repo|repository|codebase|readme)\b"
    r"|(?-i:\b(?:[Tt]his|[Mm]y|[Oo]ur) [A-Z]+[a-z]*[A-Z][a-z]+)"
    r"|\b(?:эт(?:от|ом|ой|у|и|ого)|мо(?:й|ем|ём|ей|ю|и|его)|наш\w*)(?: [\w-]+)? "
    r"(?:файл|код|проект|репо|скрипт|функци|модул|схем|диаграмм|документ|тест|конфиг)"
    r"|\bв (?:репо|кодовой базе|проекте)|(?<!\w)\.(?:bpmn|csv|xlsx|docx|pdf) из\b"
    r"|\b(?:diese|meine?|unsere?)[mnrs]? (?:datei|code|projekt|funktion|skript|diagramm|dokument)"
    r"|\b(?:ce|cette|ces|mon|ma|mes|notre) (?:fichier|code|projet|fonction|script|diagramme|dépôt)"
    r"|\b(?:est[ea]s?|ess[ea]s?|mis?|nuestr[oa]|meu|minha|noss[oa]) "
    r"(?:archivo|arquivo|código|proyecto|projeto|función|função|script|diagrama|documento)"
    r"|(?:这个|这份|这段|我的|我们的|当前|この|私の)"
    r"(?:文件|代码|项目|函数|脚本|文档|仓库|ファイル|コード|プロジェクト|関数)",
    re.IGNORECASE,
)
_GIT_STATE = re.compile(
    r"\b(?:un)?staged (?:\w+ )?(?:change|file|diff|code|work)|\buncommitted\b|\bworking tree\b"
    r"|\b(?:my|this|current|last|latest) (?:local )?(?:changes|branch|commit)\b"
    r"|\bмои изменения|\bнезакоммиченн|\bмежду ветками|当前改动|暂存",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Mentions:
    paths: tuple[str, ...]
    """Files and folders that a project could hold, as the task spells them."""
    outside: tuple[str, ...]
    """Paths that no project can hold, such as `~/notes.md`."""
    refers: bool
    """It speaks of the user's code or documents without naming a file."""
    git: bool
    """It speaks of changes, a commit or a branch."""

    @property
    def needs_files(self) -> bool:
        return bool(self.paths) or self.refers or self.git


def mentions(task: str) -> Mentions:
    if _PASTED.search(task):
        # What it speaks of is most likely what it pasted.
        return Mentions((), (), refers=False, git=False)
    prose = _ADDRESS.sub(" ", task)
    named = _existing_paths(prose)
    return Mentions(
        paths=tuple(path for path in named if not _OUTSIDE.match(path)),
        outside=tuple(path for path in named if _OUTSIDE.match(path)),
        refers=bool(_REFERENCE.search(prose)) and not re.search(r"\bpasted\b", prose),
        git=bool(_GIT_STATE.search(prose)),
    )


def _existing_paths(prose: str) -> list[str]:
    """A path that the task first asks to create is not expected to be there later either."""
    exists: dict[str, bool] = {}
    for word in _WORD.finditer(prose):
        path = word[0].rstrip(".-").replace("\\", "/")
        if _is_path(path):
            before = prose[max(0, word.start() - _LOOK_BACK) : word.start()]
            exists.setdefault(path.removeprefix("./"), not _TO_CREATE.search(before))
    return [path for path, expected in exists.items() if expected]


def _is_path(word: str) -> bool:
    if "*" in word or word.rpartition("/")[2].lower() in _PRODUCTS or word == "w/":
        return False
    return bool(_FILE.fullmatch(word) or _FOLDER.fullmatch(word))
