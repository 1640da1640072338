"""Decide, with no type checker, whether a name that a module does not bind is surely undefined."""

import re
from difflib import get_close_matches

from pdks_core.snapshot import Snapshot
from pdks_verify.file_kinds import is_prose
from pdks_verify.languages.javascript.static.imports import facts_in
from pdks_verify.languages.javascript.static.syntax import SUFFIXES
from pdks_verify.static.faults import Fault
from pdks_verify.static.lookup import files_with_words, text_in

_LANGUAGE = """
arguments undefined NaN Infinity globalThis eval isFinite isNaN parseFloat parseInt decodeURI encodeURI escape
decodeURIComponent encodeURIComponent unescape Object Function Boolean Symbol Number BigInt Math Date String
RegExp Array Map Set WeakMap WeakSet WeakRef FinalizationRegistry ArrayBuffer SharedArrayBuffer DataView JSON
Atomics Promise Reflect Proxy Intl Iterator Temporal WebAssembly Error AggregateError EvalError RangeError
ReferenceError SyntaxError TypeError URIError SuppressedError DisposableStack AsyncDisposableStack Int8Array
Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array Uint32Array Float16Array Float32Array
Float64Array BigInt64Array BigUint64Array
"""
_SERVERS = """
require module exports process global console Buffer setTimeout clearTimeout setInterval clearInterval gc Bun
setImmediate clearImmediate queueMicrotask structuredClone atob btoa fetch crypto performance navigator Deno
URL URLSearchParams Request Response Headers FormData Blob File AbortController AbortSignal Event EventTarget
CustomEvent TextEncoder TextDecoder TextEncoderStream TextDecoderStream ReadableStream WritableStream Crypto
TransformStream CompressionStream DecompressionStream MessageChannel MessagePort MessageEvent BroadcastChannel
WebSocket EventSource DOMException CryptoKey SubtleCrypto Performance PerformanceObserver URLPattern define
"""
_BROWSERS = """
window self document location history screen localStorage sessionStorage indexedDB caches alert confirm prompt
open close print focus blur stop name status event origin top parent opener frames length closed postMessage
addEventListener removeEventListener dispatchEvent getComputedStyle getSelection matchMedia customElements
requestAnimationFrame cancelAnimationFrame requestIdleCallback cancelIdleCallback scroll scrollTo scrollBy
scrollX scrollY innerWidth innerHeight outerWidth outerHeight devicePixelRatio createImageBitmap reportError
importScripts clients registration skipWaiting scheduler navigation chrome browser jQuery Node Element Text
Comment Document Window Image Audio Option Range Selection Worker Notification Storage History Location Screen
Animation Cache Clipboard Credential Lock Plugin Report Touch Attr CSS FileReader FileList NodeList DOMParser
XMLHttpRequest MutationObserver ResizeObserver IntersectionObserver ImageData Path2D Highlight Keyboard
"""
_TEST_RUNNERS = """
describe it test expect suite context specify before after beforeEach afterEach beforeAll afterAll setup jest
teardown suiteSetup suiteTeardown xit xtest xdescribe fit fdescribe vi vitest assert should jasmine spyOn fail
pending expectTypeOf assertType onTestFinished onTestFailed cy Cypress QUnit sinon chai page
"""
_TYPES = """
Record Partial Required Readonly Pick Omit Exclude Extract NonNullable Parameters ReturnType InstanceType
Awaited ReadonlyArray ReadonlyMap ReadonlySet PromiseLike ArrayLike Iterable AsyncIterable IterableIterator
Generator AsyncGenerator PropertyKey Uppercase Lowercase Capitalize NoInfer RequestInit NodeJS JSX React
bigint const
"""
GLOBALS = frozenset(f"{_LANGUAGE} {_SERVERS} {_BROWSERS} {_TEST_RUNNERS} {_TYPES}".split())
_HOSTS = (".html", ".htm", ".vue", ".svelte", ".astro", ".ejs", ".php", ".erb", ".jsx", ".tsx")
_IMPORTS_BY_ITSELF = re.compile(r"(^|/)((nuxt|nitro|wxt)\.config\.\w+|auto-imports\.d\.ts|\.meteor/.*)$")
_DECLARES_GLOBALS = re.compile(r"\.d\.[cm]?ts$|(^|/)(\.[^/]*rc[^/]*|[^/]*\.config\.\w+|package\.json)$")


def is_surely_undefined(snapshot: Snapshot, fault: Fault) -> bool:
    """Return whether a name that the file does not bind is certain to be undefined.

    A page or a host may define any global, so a name must also look like the project's own.
    """
    head, name = snapshot.head, fault.subject
    facts = facts_in(head, fault.path)
    if (
        name.startswith(("_", "$"))
        or not (facts.is_module or _only_reads_in_commonjs(snapshot, fault))
        or any(map(_IMPORTS_BY_ITSELF.search, head.entries))
    ):
        return False
    mentions = [path for path in files_with_words(head, [name]) if not is_prose(path)]
    if any(_may_make_global(snapshot, path, name) for path in mentions):
        return False
    was_bound = name in facts_in(snapshot.base, snapshot.base_path(fault.path)).bound
    is_exported = any(name in facts_in(head, path).exports for path in mentions if path.endswith(SUFFIXES))
    if was_bound or is_exported or name in facts.bound:
        return True
    if name in facts.free_types or name[0].isupper():
        return False
    has_a_page = any(path.endswith(_HOSTS) for path in head.entries) or {"window", "document"} & {*facts.free}
    return not has_a_page or bool(get_close_matches(name, facts.bound, cutoff=0.8))


def _only_reads_in_commonjs(snapshot: Snapshot, fault: Fault) -> bool:
    """Say whether a CommonJS file never assigns the name, which outside a module would define it."""
    text, word = text_in(snapshot.head, fault.path), re.escape(fault.subject)
    is_commonjs = re.search(r"^(module\.)?exports\b|^(const|let|var)\b.*\brequire\(", text, re.MULTILINE)
    return bool(is_commonjs) and not re.search(rf"\b{word}\s*(=(?![=>])|\s(in|of)\b)|\bwith\s*\(", text)


def _may_make_global(snapshot: Snapshot, path: str, name: str) -> bool:
    text, word = text_in(snapshot.head, path), re.escape(name)
    if _DECLARES_GLOBALS.search(path) or path.endswith((".html", ".htm")):
        return True
    if not path.endswith(SUFFIXES):
        return False
    on_the_global_object = rf"\b(global|globalThis|window|self)\b[^\n;=]*[.\"'{{ ]{word}\b"
    if re.search(rf"{on_the_global_object}|declare global|/\*\s*globals?\b[^*]*\b{word}\b", text):
        return True
    facts = facts_in(snapshot.head, path)
    is_a_script = not facts.is_module and "exports" not in text and "module" not in facts.free
    return (is_a_script and name in facts.bound) or name in facts_in(snapshot.base, path).free
