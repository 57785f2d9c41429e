package dev.forensics.report.language.hotspot;

import java.util.Optional;

/** A piece of the code cache: a compiled method, the interpreter, or stubs. */
record CodeBlob(Jvm jvm, long address, String name) {
    private static final int MOST_HEAPS = 8;
    private static final int FREE_SEGMENT = 0xFF;
    private static final int MOST_HOPS = 1 << 16;

    static Optional<CodeBlob> containing(Jvm jvm, long pc) {
        long heaps = jvm.global("CodeCache::_heaps");
        for (int index = 0; index < Math.min(jvm.integer(heaps, "GrowableArrayBase::_len"), MOST_HEAPS); index++) {
            long heap = jvm.view.readLong(jvm.pointer(heaps, "GrowableArray<int>::_data") + (long) Jvm.WORD * index);
            long memory = heap + jvm.number("CodeHeap::_memory");
            long low = jvm.pointer(memory, "VirtualSpace::_low");
            if (pc >= low && pc < jvm.pointer(memory, "VirtualSpace::_high")) {
                return inHeap(jvm, heap, low, pc);
            }
        }
        return Optional.empty();
    }

    /** The segment map has a byte for each segment, which says how far to hop towards the start of its block. */
    private static Optional<CodeBlob> inHeap(Jvm jvm, long heap, long low, long pc) {
        int shift = jvm.integer(heap, "CodeHeap::_log2_segment_size");
        long map = jvm.pointer(heap + jvm.number("CodeHeap::_segmap"), "VirtualSpace::_low");
        long segment = (pc - low) >>> shift;
        for (int hops = 0; hops < MOST_HOPS && segment >= 0; hops++) {
            int hop = jvm.view.readUnsignedByte(map + segment);
            long block = low + (segment << shift);
            if (hop == 0 && jvm.view.readUnsignedByte(block + jvm.number("HeapBlock::Header::_used")) != 0) {
                long blob = block + jvm.number("HeapBlock");
                return Optional.of(
                        new CodeBlob(jvm, blob, jvm.view.readText(jvm.pointer(blob, "CodeBlob::_name"), 100)));
            } else if (hop == 0 || hop == FREE_SEGMENT) {
                break;
            }
            segment -= hop;
        }
        return Optional.empty();
    }

    /** Also the wrapper of a native method. */
    Optional<CompiledMethod> compiled() {
        return name.equals("nmethod") || name.equals("native nmethod")
                ? jvm.methodAt(jvm.pointer(address, "CompiledMethod::_method"))
                        .map(method -> new CompiledMethod(this, method))
                : Optional.empty();
    }

    /** With the return address. Not positive if it has no fixed frame. */
    long frameBytes() {
        return (long) Jvm.WORD * jvm.integer(address, "CodeBlob::_frame_size");
    }

    /** It replaces frames, in loops that no look ahead can count. */
    boolean deoptimizes() {
        return name.equals("DeoptimizationBlob") || name.equals("UncommonTrapBlob");
    }

    /** Whether it moves arguments between the interpreter's places and the compilers'. */
    boolean isAdapter() {
        return name.endsWith("adapters");
    }

    /** Whether it may take an exception to its handler in a caller. */
    boolean forwardsExceptions() {
        return name.equals("ExceptionBlob")
                || name.equals("_rethrow_Java")
                || name.startsWith("unwind_exception")
                || name.startsWith("StubRoutines");
    }

    /** Whether it only finds a call's target, and jumps there. */
    boolean forwardsCalls() {
        return isAdapter()
                || name.equals("vtable chunks")
                || name.startsWith("resolve_")
                || name.startsWith("wrong_method")
                || name.equals("ic_miss_stub")
                || (name.equals("native nmethod")
                        && compiled()
                                .filter(code -> code.method().holder().name().equals("java.lang.invoke.MethodHandle"))
                                .isPresent());
    }
}
