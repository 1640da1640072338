"""List every tool. None dismisses, witnesses, shares the ledger or changes what judges the work."""

from typing import Any

from polydeukes.mcp_server.tool import McpTool
from polydeukes.mcp_server.tools import accept, covenants, docs, fix, ledger, lessons, memory, suggest, verify

_ALL: tuple[McpTool[Any], ...] = (
    verify.VERIFY,
    fix.FIX,
    accept.ACCEPT,
    covenants.CHECK,
    covenants.EXPLAIN,
    memory.SEARCH,
    memory.SHOW,
    memory.PRECEDENT,
    lessons.ADD,
    ledger.STATUS,
    suggest.SUGGEST,
    docs.DOCS,
)
TOOLS = {tool.name: tool for tool in _ALL}
