package dev.forensics.x86.formats;

import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.x86.cpu.CpuFeature;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.cpu.VectorState;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The registers in the order of the {@code g} packet, and the target description that tells gdb so. Each is a slice of
 * one image:
 *
 * <pre>
 * | Registers | VectorState | what is derived or fixed, and cannot be written |
 * </pre>
 */
public final class GdbRegisterFile {
    private static final int VECTORS_AT = Registers.BYTES;
    private static final int CALL_NUMBER_AT = VECTORS_AT + VectorState.BYTES;
    private static final int CODE_SEGMENT_AT = CALL_NUMBER_AT + 8;
    private static final int STACK_SEGMENT_AT = CODE_SEGMENT_AT + 4;
    private static final int TAGS_AT = STACK_SEGMENT_AT + 4;
    private static final int ZEROS_AT = TAGS_AT + 4;
    private static final int IMAGE_BYTES = ZEROS_AT + 8;

    private static final List<Integer> GENERAL = List.of(0, 3, 1, 2, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15);
    private static final String FLAGS_TYPE =
            flags("i386_eflags", "CF - PF - AF - ZF SF TF IF DF OF - - NT - RF VM AC VIF VIP ID");
    private static final String MXCSR_TYPE = flags("i386_mxcsr", "IE DE ZE OE UE PE DAZ IM DM ZM OM UM PM - - FZ");
    private static final String VECTOR_TYPE = """
            <vector id="v4f" type="ieee_single" count="4"/><vector id="v2d" type="ieee_double" count="2"/>
            <vector id="v16i8" type="int8" count="16"/><vector id="v8i16" type="int16" count="8"/>
            <vector id="v4i32" type="int32" count="4"/><vector id="v2i64" type="int64" count="2"/>
            <union id="vec128">
            <field name="v4_float" type="v4f"/><field name="v2_double" type="v2d"/>
            <field name="v16_int8" type="v16i8"/><field name="v8_int16" type="v8i16"/>
            <field name="v4_int32" type="v4i32"/><field name="v2_int64" type="v2i64"/>
            <field name="uint128" type="uint128"/>
            </union>
            """;

    /** What the registers are taken from. */
    public record ThreadRegisters(Registers registers, VectorState vectors, boolean atCall) {}

    /** Only its first {@code stored} bytes are in the image, and the rest is zero. */
    private record Slice(int at, int stored, int bytes) {}

    private final List<Slice> slices = new ArrayList<>();
    private final StringBuilder description = new StringBuilder(
            "<?xml version=\"1.0\"?><target version=\"1.0\"><architecture>i386:x86-64</architecture><osabi>GNU/Linux</osabi>");

    /** For a CPU that has these features. */
    public GdbRegisterFile(Predicate<CpuFeature> features) {
        boolean hasAvx512 = features.test(CpuFeature.AVX512F);
        feature("core", FLAGS_TYPE, this::addCore);
        feature("sse", VECTOR_TYPE + MXCSR_TYPE, () -> {
            addVectors("xmm%d", 0, 16, 0, 16, "vec128");
            add("mxcsr", VECTORS_AT + VectorState.MXCSR_AT, 4, 4, "i386_mxcsr", "vector");
        });
        feature("linux", "", () -> add("orig_rax", CALL_NUMBER_AT, 8, "int"));
        feature("segments", "", () -> {
            add("fs_base", Registers.FS_BASE * Long.BYTES, 8, "int");
            add("gs_base", ZEROS_AT, 8, "int");
        });
        if (features.test(CpuFeature.AVX) || hasAvx512) {
            feature("avx", "", () -> addVectors("ymm%dh", 0, 16, 16, 16, "uint128"));
        }
        if (hasAvx512) {
            feature("avx512", VECTOR_TYPE + "<vector id=\"v2ui128\" type=\"uint128\" count=\"2\"/>", this::addAvx512);
        }
        description.append("</target>");
    }

    private static String flags(String type, String namesByBit) {
        String[] names = namesByBit.split(" ", -1);
        return IntStream.range(0, names.length)
                .filter(bit -> !names[bit].equals("-"))
                .mapToObj(bit -> "<field name=\"" + names[bit] + "\" start=\"" + bit + "\" end=\"" + bit + "\"/>")
                .collect(Collectors.joining("", "<flags id=\"" + type + "\" size=\"4\">", "</flags>"));
    }

    private void feature(String name, String types, Runnable addRegisters) {
        description
                .append("<feature name=\"org.gnu.gdb.i386.")
                .append(name)
                .append("\">")
                .append(types);
        addRegisters.run();
        description.append("</feature>");
    }

    private void addCore() {
        for (int register : GENERAL) {
            boolean isPointer = register == Registers.RSP || register == Registers.RBP;
            add(Registers.name(register), register * Long.BYTES, 8, isPointer ? "data_ptr" : "int64");
        }
        add("rip", Registers.RIP * Long.BYTES, 8, "code_ptr");
        add("eflags", Registers.FLAGS * Long.BYTES, 4, "i386_eflags");
        add("cs", CODE_SEGMENT_AT, 4, "int32");
        add("ss", STACK_SEGMENT_AT, 4, "int32");
        List.of("ds", "es", "fs", "gs").forEach(name -> add(name, ZEROS_AT, 4, "int32"));
        for (int i = 0; i < 8; i++) {
            add("st" + i, VECTORS_AT + VectorState.X87_AT + 16 * i, 10, "i387_ext");
        }
        add("fctrl", VECTORS_AT, 2, 4, "int", "float");
        add("fstat", VECTORS_AT + 2, 2, 4, "int", "float");
        add("ftag", TAGS_AT, 2, 4, "int", "float");
        List.of("fiseg", "fioff", "foseg", "fooff", "fop").forEach(name -> add(name, ZEROS_AT, 4, 4, "int", "float"));
    }

    private void addAvx512() {
        addVectors("xmm%d", 16, 32, 0, 16, "vec128");
        addVectors("ymm%dh", 16, 32, 16, 16, "uint128");
        for (int i = 0; i < 8; i++) {
            add("k" + i, VECTORS_AT + VectorState.MASKS_AT + i * Long.BYTES, 8, "uint64");
        }
        addVectors("zmm%dh", 0, 32, 32, 32, "v2ui128");
    }

    private void addVectors(String name, int first, int end, int offset, int bytes, String type) {
        for (int i = first; i < end; i++) {
            add(
                    name.replace("%d", String.valueOf(i)),
                    VECTORS_AT + VectorState.VECTORS_AT + i * VectorState.VECTOR_BYTES + offset,
                    bytes,
                    type);
        }
    }

    private void add(String name, int at, int bytes, String type) {
        add(name, at, bytes, bytes, type, "");
    }

    private void add(String name, int at, int stored, int bytes, String type, String group) {
        slices.add(new Slice(at, stored, bytes));
        description.append("<reg name=\"" + name + "\" bitsize=\"" + bytes * Byte.SIZE + "\" type=\"" + type
                + (group.isEmpty() ? "" : "\" group=\"" + group) + "\"/>");
    }

    public String description() {
        return description.toString();
    }

    public int count() {
        return slices.size();
    }

    public int bytes() {
        return slices.stream().mapToInt(Slice::bytes).sum();
    }

    public byte[] read(ThreadRegisters thread) {
        return read(thread, slices);
    }

    public byte[] read(ThreadRegisters thread, int number) {
        return read(thread, List.of(slices.get(number)));
    }

    /** Empty if the values have the wrong length, or would change a register that is fixed. */
    public Optional<ThreadRegisters> write(ThreadRegisters thread, byte[] values) {
        return write(thread, slices, values);
    }

    public Optional<ThreadRegisters> write(ThreadRegisters thread, int number, byte[] value) {
        return write(thread, List.of(slices.get(number)), value);
    }

    private static byte[] read(ThreadRegisters thread, List<Slice> wanted) {
        byte[] image = imageOf(thread).array();
        ByteBuffer values =
                ByteBuffer.allocate(wanted.stream().mapToInt(Slice::bytes).sum());
        wanted.forEach(slice -> values.put(image, slice.at, slice.stored).put(new byte[slice.bytes - slice.stored]));
        return values.array();
    }

    private static Optional<ThreadRegisters> write(ThreadRegisters thread, List<Slice> wanted, byte[] values) {
        if (values.length != wanted.stream().mapToInt(Slice::bytes).sum()) {
            return Optional.empty();
        }
        ByteBuffer image = imageOf(thread);
        int from = 0;
        for (Slice slice : wanted) {
            boolean isFixed = slice.at > CALL_NUMBER_AT && slice.at != TAGS_AT;
            if (isFixed
                    && !Arrays.equals(
                            image.array(), slice.at, slice.at + slice.stored, values, from, from + slice.stored)) {
                return Optional.empty();
            }
            image.put(slice.at, values, from, slice.stored);
            from += slice.bytes;
        }
        return Optional.of(new ThreadRegisters(
                Registers.read(image.rewind()),
                VectorState.of(Arrays.copyOfRange(image.array(), VECTORS_AT, CALL_NUMBER_AT)),
                thread.atCall()));
    }

    private static ByteBuffer imageOf(ThreadRegisters thread) {
        ByteBuffer image = ProcessMemory.littleEndian(IMAGE_BYTES);
        thread.registers().write(image);
        image.put(thread.vectors().toBytes());
        return image.putLong(thread.atCall() ? thread.registers().get(Registers.RAX) : -1)
                .putInt(0x33)
                .putInt(0x2b)
                .putInt(fullTags(image));
    }

    /** FXSAVE keeps one bit for each physical x87 register. gdb wants two: valid, zero, special or empty. */
    private static int fullTags(ByteBuffer image) {
        int top = (image.getShort(VECTORS_AT + 2) >> 11) & 7;
        int tags = 0;
        for (int physical = 0; physical < 8; physical++) {
            int at = VECTORS_AT + VectorState.X87_AT + 16 * ((physical - top) & 7);
            long significand = image.getLong(at);
            int exponent = image.getShort(at + 8) & 0x7fff;
            int tag = exponent != 0 && exponent != 0x7fff && significand < 0 ? 0 : 2;
            if (((image.get(VECTORS_AT + 4) >> physical) & 1) == 0) {
                tag = 3;
            } else if (exponent == 0 && significand == 0) {
                tag = 1;
            }
            tags |= tag << (2 * physical);
        }
        return tags;
    }
}
