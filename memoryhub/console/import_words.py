"""An import's report in the reader's language. It is stored in English, as the API gives it."""

import re

from django.utils.translation import gettext_lazy as _

from memoryhub.console.refusals import explain_failure, reword

KINDS = {
    "memories": _("Memories"),
    "messages": _("Messages"),
    "versions": _("Versions"),
    "sessions": _("Conversations"),
}
SKIP_REASONS = {
    "already_imported": _("Already there"),
    "do_not_remember": _("Marked as not to be remembered"),
    "abandoned_branch": _("Edited away or regenerated"),
    "empty": _("Nothing was said"),
    "deleted": _("Deleted in the file"),
    "session_erased": _("The conversation was erased meanwhile"),
    "user_erased": _("The person was erased meanwhile"),
    "sheet_without_header": _("A sheet with no header"),
    "page_without_text": _("A page with no text, such as a scan"),
}
_PLACES = {
    r"line (\d+)": _("line %s"),
    r"row (\d+)": _("row %s"),
    r"item (\d+)": _("item %s"),
    r"sheet (\d+)": _("sheet %s"),
    r"the rest of the file": _("the rest of the file"),
    r"the whole file": _("the whole file"),
}
_REASONS = {
    r"([\d/. -]+) is ambiguous": _("The date %s is ambiguous. Upload the file again and choose how to read it."),
    r"(\w+): .* is not a date": _("%s is not a date. Write it like 2024-03-01."),
    r"(\w+): a number from 0 to 1": _("%s must be a number from 0 to 1."),
    r"(\w+): a spreadsheet has rounded": _("A spreadsheet has rounded %s. Format the column as text."),
    r"not valid at line (\d+)": _("The JSON is not valid at line %s."),
    r"not valid JSON": _("The line is not valid JSON."),
    r"content: it is empty|No text was found": _("The row has no text."),
    r"does not say whose|give a user_id": _("Say whose it is: give a user id or an agent id."),
    r"role: user, assistant": _("The role must be user, assistant, system or tool."),
    r"more cells than the header": _("The row has more cells than the header."),
    r"quotation mark is not closed": _("A quotation mark is not closed."),
    r"not valid in the file's encoding|encoding can't be": _(
        "The encoding is unclear. Choose it, or save the file as UTF-8."
    ),
    r"No header was found": _("No header was found. The table needs a column named content, 内容 or 记忆."),
    r"recognition \(OCR\)": _("The file has no text, only pictures. Run text recognition (OCR) on it first."),
    r"PDF has a password": _("The PDF has a password. Save a copy with none."),
    r"The document .* the limit": _("The document is too large. Split it."),
    r"not a member of this team": _("The user is not a member of this team."),
    r"no such team": _("There is no such team."),
    r"leave it out when you give a team_id": _("Share it with a team or with every user, not both."),
    r"with the admin scope": _("Only an owner can do this. Give the id of a user who is in the team."),
    r"is damaged": _("The file is damaged or cut short."),
    r"The file is empty": _("The file is empty."),
    r"is not supported|is not text|archive holds no": _(
        "This kind of file is not supported. Use PDF, DOCX, HTML, Markdown, text, JSON, CSV, XLSX or ZIP."
    ),
    r"Unpack (?:it|the outer one) first": _("This archive can't be read as it is. Unpack it first."),
    r"(?:expands past|holds more than) the limit": _("The file holds too much. Split it, or save a workbook as CSV."),
    r"personal data that this tenant rejects": _(
        "This holds personal data that the tenant's policy refuses. Nothing was stored."
    ),
    r"Remembering is paused": _("Remembering is paused for this person."),
}


def word_place(place: str) -> str:
    for pattern, words in _PLACES.items():
        if found := re.search(pattern, place):
            place = place.replace(found[0], str(words) % found.groups())
    return place


def explain_reason(reason: str) -> str:
    """The rarer reasons, which have no translation, stay in English."""
    return explain_failure("", reword(reason, _REASONS))
