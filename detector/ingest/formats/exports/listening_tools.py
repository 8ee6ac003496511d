"""The flat exports of social listening tools."""

from detector.ingest.formats.exports.adapter import Row, TableAdapter


def _extract_meltwater_text(row: Row) -> str:
    cells = map(row.get, ("hitsentence", "openingtext", "headline", "title"))
    return next(filter(None, cells), "")


MELTWATER = TableAdapter(
    signatures=("url hitsentence",),
    roles={"text": "text", "author": "authorhandle influencer authorname", "id": "url"},
    computed={"text": _extract_meltwater_text},
)
TALKWALKER = TableAdapter(
    signatures=("content extraauthorattributesname", "content extraauthorattributesshortname"),
    roles={
        "text": "content",
        "author": "extraauthorattributesshortname extraauthorattributesname",
        "time": "published",
        "id": "url",
    },
)
SPRINKLR = TableAdapter(
    signatures=("message universalmessageid", "message senderscreenname"),
    roles={
        "text": "message",
        "author": "senderscreenname senderlistedname senderuserid",
        "time": "createdtime",
        "id": "universalmessageid permalink",
    },
)
TAGS = TableAdapter(signatures=("idstr fromuser text",), roles={"author": "fromuser"})
