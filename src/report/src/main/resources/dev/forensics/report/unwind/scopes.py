# The questions of `forensics probe`: places, variables and types. gdb reads this just before stacks.py, which serves them.
import re

import gdb

MOST_FIELDS = 2000
KINDS = {
    gdb.TYPE_CODE_INT: "integer",
    gdb.TYPE_CODE_CHAR: "integer",
    gdb.TYPE_CODE_BOOL: "boolean",
    gdb.TYPE_CODE_ENUM: "enum",
    gdb.TYPE_CODE_FLT: "float",
    gdb.TYPE_CODE_PTR: "pointer",
    gdb.TYPE_CODE_REF: "reference",
    gdb.TYPE_CODE_RVALUE_REF: "reference",
    gdb.TYPE_CODE_ARRAY: "array",
    gdb.TYPE_CODE_STRUCT: "struct",
    gdb.TYPE_CODE_UNION: "struct",
}
types = []


def number_of(type):
    types.append(type)
    return len(types) - 1


def breakpoints(place):
    """Where gdb would stop for it. The keys are those of gdb.Breakpoint, which takes them as they are."""
    try:
        point = gdb.Breakpoint(internal=True, **place)
    except RuntimeError:
        return []
    listing = run("maintenance info breakpoints %d" % point.number)
    point.delete()
    addresses = re.findall(r"^-\d\S*\s[^\n]*?\s0x([0-9a-f]{16})\s", listing, re.MULTILINE)
    return ["resolver"] if "IFUNC" in listing else [at for at in addresses if "@plt" not in (symbol(at) or "")]


def enter_scope(core):
    """The core's thread stands at a probe. Gives the frame's canonical address, and the arguments' names."""
    attempt(run, "core-file " + core)
    frame = gdb.newest_frame()
    base = re.search(r"stack=0x([0-9a-f]+)", attempt(str, frame) or "")
    block = block_here()
    while block is not None and block.function is None:
        block = block.superblock
    return {
        "base": base and base.group(1),
        "arguments": [each.name for each in block or [] if each.is_argument],
    }


def leave_scope(_):
    attempt(run, "core-file")


def block_here():
    try:
        return gdb.block_for_pc(gdb.newest_frame().pc())
    except RuntimeError:
        return None


def in_c(command):
    return attempt(run, "with language c -- " + command)


def variable(name):
    block = block_here()
    found, is_member = gdb.lookup_symbol(name, block) if block else (gdb.lookup_global_symbol(name), False)
    if is_member:
        return {"is_member": True}
    if found is None or found.addr_class == gdb.SYMBOL_LOC_TYPEDEF:
        address = functions([name])
        return {"address": address[0]} if address else None
    answer = {"type": number_of(found.type)}
    if found.addr_class == gdb.SYMBOL_LOC_CONST:
        answer["constant"] = "%x" % (int(found.value()) % 2**64)
    elif not found.needs_frame and attempt(lambda: found.value().address) is not None:
        answer["address"] = "%x" % int(found.value().address)
    else:
        answer["description"] = attempt(run, "info address " + name)
        answer["address_code"] = in_c("maintenance agent-eval &'%s'" % name)
        answer["value_code"] = in_c("maintenance agent-eval '%s'" % name)
    return answer


def type_named(name):
    run("set language c")
    try:
        return number_of(attempt(gdb.lookup_type, name) or gdb.parse_and_eval("(%s *) 0" % name).type.target())
    finally:
        run("set language auto")


def type_facts(number):
    declared = types[number]
    type = declared.strip_typedefs()
    kind = "other" if type.dynamic else KINDS.get(type.code, "other")
    facts = {"kind": kind, "name": str(type.unqualified()), "size": type.sizeof or 0}
    if kind in ("integer", "enum"):
        facts["is_signed"] = attempt(lambda: int(gdb.Value(-1).cast(type)) < 0)
    if kind in ("pointer", "reference", "array"):
        facts["target"] = number_of(type.target())
    if kind == "struct" and "alloc::vec::Vec<" in facts["name"]:
        try:
            facts["target"] = number_of(type.template_argument(0))
        except RuntimeError:
            pass
    if kind in ("struct", "enum"):
        facts["fields"] = [
            {
                "name": "" if field.is_base_class else field.name or "",
                "position": field.enumval if kind == "enum" else field.bitpos,
                "bits": field.bitsize,
                "type": number_of(field.type or type),
            }
            for field in type.fields()[:MOST_FIELDS]
            if kind == "enum" or (getattr(field, "bitpos", None) is not None and not field.artificial)
        ]
    return facts


SCOPE_QUESTIONS = (breakpoints, enter_scope, leave_scope, variable, type_named, type_facts)
