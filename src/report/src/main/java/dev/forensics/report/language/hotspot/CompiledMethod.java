package dev.forensics.report.language.hotspot;

import java.util.ArrayList;
import java.util.List;

/** HotSpot's nmethod. At each call and safepoint it describes the methods inlined there, and their variables. */
record CompiledMethod(CodeBlob blob, JavaMethod method) {
    private static final int DEEPEST_INLINING = 256;

    private Jvm jvm() {
        return blob.jvm();
    }

    private long part(String offset) {
        return blob.address() + jvm().integer(blob.address(), "nmethod::" + offset);
    }

    /** A frame that is to be deoptimized returns to a handler, and keeps its true return address in a slot. */
    long originalPc(long pc, long sp) {
        boolean isPatched = pc == jvm().pointer(blob.address(), "CompiledMethod::_deopt_handler_begin")
                || pc == jvm().pointer(blob.address(), "CompiledMethod::_deopt_mh_handler_begin");
        return isPatched ? jvm().view.readLong(sp + jvm().integer(blob.address(), "nmethod::_orig_pc_offset")) : pc;
    }

    /** Not so the check whether a call has come to the right method, nor the stubs by which it calls the interpreter. */
    boolean isOwnCode(long pc) {
        return pc >= jvm().pointer(blob.address(), "nmethod::_verified_entry_point")
                && (pc < part("_stub_offset") || pc >= part("_exception_offset"));
    }

    boolean isDescribedAt(long pc) {
        long description = descriptionFrom(pc);
        return pcOf(description) == pc && jvm().integer(description, "PcDesc::_scope_decode_offset") != 0;
    }

    private long pcOf(long description) {
        return jvm().pointer(blob.address(), "CodeBlob::_code_begin")
                + jvm().integer(description, "PcDesc::_pc_offset");
    }

    /** The first at or after an address, or else the last. */
    private long descriptionFrom(long pc) {
        long first = part("_scopes_pcs_offset");
        long size = jvm().number("PcDesc");
        long low = 0;
        for (long high = (part("_dependencies_offset") - first) / size - 1; low < high; ) {
            long middle = (low + high) / 2;
            if (pcOf(first + middle * size) < pc) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return first + low * size;
    }

    /** Innermost first, by the next description. Empty if it is damaged, or there is none. */
    List<Activation> activations(FrameLink frame) {
        long data = jvm().pointer(blob.address(), "CompiledMethod::_scopes_data_begin");
        List<Activation> scopes = new ArrayList<>();
        int offset = jvm().integer(descriptionFrom(frame.pc()), "PcDesc::_scope_decode_offset");
        while (offset > 0 && scopes.size() < DEEPEST_INLINING) {
            PackedNumbers scope = new PackedNumbers(jvm(), data + offset);
            offset = scope.unsigned();
            JavaMethod inlined =
                    jvm().methodAt(entry("_metadata_offset", scope.unsigned())).orElse(null);
            if (inlined == null) {
                return List.of();
            }
            // It counts from the locking that precedes a synchronized method's first bytecode.
            int bci = Math.max(0, scope.unsigned() - 1);
            int values = scope.unsigned();
            scopes.add(new Activation(
                    inlined, bci, true, values > 0 ? new CompiledSlots(this, frame, data + values) : null));
        }
        return scopes.isEmpty() || scopes.get(scopes.size() - 1).isIn(method) ? scopes : List.of();
    }

    /** Of one of its tables, which count from one. */
    long entry(String table, int index) {
        return index == 0 ? 0 : jvm().view.readLong(part(table) + Jvm.WORD * (index - 1L));
    }
}
