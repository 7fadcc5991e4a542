"""A page as a Word document. pandoc makes its tables and equations; its figures become pictures first.

The page's tags are all ours, since users' text is escaped in it. So patterns can find them, and the only
addresses that pandoc meets are those of the pictures, which hold their own data.
"""

import base64
import os
import re
import shutil
import subprocess
from pathlib import Path

from ..errors import InputError
from ..files.storage import write_whole

_ZOOM, _PIXELS_AN_INCH = 3, 96
_FOR_WORD = {
    r"<(head|style)>.*?</\1>": "",
    # Nothing folds on paper, and pandoc would keep only the picture of a figure.
    r"<(/?)(?:details|summary|figure|figcaption)\b[^>]*>": r"<\1div>",
    # pandoc reads no style sheet, so what the page says by colour is said by type.
    r'(<p class="(?:verdict|failed|caution)[^>]*>)(.*?)</p>': r"\1<strong>\2</strong></p>",
    r'(class="reference">\s*(?:<tr>\s*)?<th[^>]*>)(.*?)</th>': r"\1<em>\2</em></th>",
    r'(<p class="note">[^<“]*?Rows in) grey': r"\1 italics",
}


def is_word(path: str | None) -> bool:
    return str(path).lower().endswith(".docx")


def find_pandoc() -> str:
    found = shutil.which("pandoc") or shutil.which("pandoc", path=os.environ.get("RSTUDIO_PANDOC", ""))
    if not found:
        raise InputError(
            "a Word report needs the program pandoc, which was not found. Install it from "
            "https://pandoc.org/installing.html, or set RSTUDIO_PANDOC to the folder of RStudio's copy, "
            'which Sys.getenv("RSTUDIO_PANDOC") prints there. -o NAME.html needs no pandoc'
        )
    return found


def _picture(svg: re.Match[str]) -> str:
    """As PNG, which every version of Word shows, in the font for which the figure was laid out."""
    import matplotlib
    import resvg_py

    from ..objects.canvas import WIDTH

    fonts = Path(matplotlib.get_data_path(), "fonts", "ttf")
    png = resvg_py.svg_to_bytes(svg[0], background="white", dpi=_PIXELS_AN_INCH, zoom=_ZOOM, font_dirs=[str(fonts)])
    return f'<img width="{WIDTH}in" src="data:image/png;base64,{base64.b64encode(png).decode()}">'


def write_word(path: str, page: str) -> None:
    page = re.sub(r"<svg\b.*?</svg>", _picture, page, flags=re.DOTALL)
    for pattern, replacement in _FOR_WORD.items():
        page = re.sub(pattern, replacement, page, flags=re.DOTALL)
    command = [find_pandoc(), "--from=html", "--to=docx", "--output=-"]
    try:
        document = subprocess.run(command, input=page.encode(), capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        reason = getattr(error, "stderr", b"").decode(errors="replace").strip() or error
        raise InputError(f"{path}: pandoc could not write it: {reason}") from None
    write_whole(path, document)
