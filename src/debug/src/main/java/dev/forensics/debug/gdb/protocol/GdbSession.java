package dev.forensics.debug.gdb.protocol;

import dev.forensics.debug.gdb.inferior.Inferior;
import dev.forensics.debug.gdb.inferior.MonitorCommands;
import dev.forensics.debug.gdb.inferior.MonitorExtension;
import dev.forensics.debug.gdb.inferior.ProgramFiles;
import dev.forensics.debug.gdb.inferior.ThreadLocals;
import dev.forensics.debug.gdb.transport.PacketConnection;
import dev.forensics.debug.travel.Direction;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.SafeText;
import dev.forensics.x86.formats.GdbRegisterFile;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Answers one debugger's packets, in all-stop mode. */
public final class GdbSession {
    private static final String FEATURES = "PacketSize=" + Integer.toHexString(PacketConnection.LONGEST_PACKET)
            + ";QStartNoAckMode+;multiprocess+;swbreak+;hwbreak+;vContSupported+;QPassSignals+;ReverseContinue+;ReverseStep+;"
            + XferPackets.FEATURES;

    /** Most names are one letter. The longer ones end at a separator. */
    private static final Pattern NAME = Pattern.compile("[qQv][^:;,]*|b[cs]|.?", Pattern.DOTALL);

    private final PacketConnection connection;
    private final Inferior inferior;
    private final Consumer<String> warnings;
    private final RegisterPackets registers;
    private final ExecutionPackets execution;
    private final XferPackets transfers;
    private final HostIoPackets hostIo;
    private final MonitorCommands monitor;
    private final ThreadLocals threadLocals;
    private boolean isEnded;

    public GdbSession(
            PacketConnection connection,
            Inferior inferior,
            ProgramFiles files,
            MonitorExtension commands,
            Consumer<String> warnings) {
        this.connection = connection;
        this.inferior = inferior;
        this.warnings = warnings;
        GdbRegisterFile registerFile = new GdbRegisterFile(inferior::hasCpuFeature);
        this.execution = new ExecutionPackets(inferior, bytes -> show(connection, bytes));
        this.registers = new RegisterPackets(inferior, registerFile, execution);
        this.transfers = new XferPackets(inferior, files, registerFile, execution);
        this.hostIo = new HostIoPackets(files);
        this.monitor = new MonitorCommands(inferior, commands);
        this.threadLocals = new ThreadLocals(inferior);
    }

    /** True if the debugger ended the session, and false if it merely went away. */
    public boolean run() {
        for (Optional<String> packet; !isEnded && (packet = connection.receive()).isPresent(); ) {
            if (packet.get().equals("k")) {
                return true;
            }
            connection.send(answer(packet.get()));
        }
        return isEnded;
    }

    private String answer(String packet) {
        Matcher name = NAME.matcher(packet);
        try {
            PacketArguments.require(name.lookingAt());
            return answer(name.group(), new PacketArguments(packet.substring(name.end())));
        } catch (PacketArguments.Invalid e) {
            return Replies.ERROR;
        } catch (ForensicsException e) {
            warnings.accept(String.valueOf(e.getMessage()));
            return Replies.ERROR;
        }
    }

    private String answer(String name, PacketArguments arguments) {
        return switch (name) {
            case "?" -> execution.stopReply();
            case "H" -> execution.select(arguments);
            case "c", "s" -> resumeHere(name.equals("s"), arguments);
            case "C", "S" -> {
                arguments.number();
                yield resumeHere(name.equals("S"), arguments);
            }
            case "bc", "bs" -> execution.resume(Direction.BACKWARD, name.equals("bs"));
            case "vCont?" -> "vCont;c;C;s;S;r";
            case "vCont" -> execution.resumeByActions(arguments);
            case "Z", "z" -> execution.changeTrap(name.equals("Z"), arguments);
            case "QPassSignals" -> execution.passSignals(arguments);
            case "g" -> registers.readAll();
            case "p" -> registers.readOne(arguments);
            case "G" -> registers.writeAll(arguments);
            case "P" -> registers.writeOne(arguments);
            case "m" -> readMemory(arguments.number(), arguments.after(",").atMost(Replies.LONGEST_DATA));
            case "M" ->
                writeMemory(
                        arguments.number(),
                        arguments.after(",").number(),
                        arguments.after(":").bytes());
            case "T" -> Replies.okIf(inferior.state().thread(arguments.thread()).isPresent());
            case "qC" -> "QC" + execution.idOf(execution.stoppedThread());
            case "qfThreadInfo" ->
                inferior.state().threads().stream()
                        .map(thread -> execution.idOf(thread.tid()))
                        .collect(Collectors.joining(",", "m", ""));
            case "qsThreadInfo" -> "l";
            case "qAttached" -> "0";
            case "qSupported" -> negotiate(arguments);
            case "QStartNoAckMode" -> {
                connection.stopAcknowledging();
                yield Replies.OK;
            }
            case "qXfer" -> transfers.answer(arguments);
            case "vFile" -> hostIo.answer(arguments);
            case "qSymbol" -> exchangeSymbols(arguments.after(":"));
            case "qGetTLSAddr" ->
                findThreadLocal(
                        arguments.after(":").thread(),
                        arguments.after(",").number(),
                        arguments.after(",").number());
            case "qRcmd" -> runMonitor(arguments.after(",").text());
            // For setup.py, which asks after each monitor command and each stop.
            case "qforensics.Jumped" -> monitor.takeJump() ? Integer.toHexString(execution.stoppedThread()) : "0";
            case "qforensics.Landed" -> execution.takeLanding() ? "1" : "0";
            case "D", "vKill" -> {
                isEnded = true;
                yield Replies.OK;
            }
            default -> Replies.UNSUPPORTED;
        };
    }

    /** An address to resume at is refused. gdb sets the register instead. */
    private String resumeHere(boolean isStep, PacketArguments arguments) {
        PacketArguments.require(arguments.isAtEnd());
        return execution.resume(Direction.FORWARD, isStep);
    }

    private String negotiate(PacketArguments arguments) {
        Set<String> features = new HashSet<>();
        for (arguments.skip(":"); !arguments.isAtEnd(); ) {
            features.add(arguments.until(';'));
        }
        execution.setDebuggerFeatures(features);
        return FEATURES;
    }

    private String readMemory(long address, int length) {
        byte[] bytes = inferior.state().read(address, length);
        return bytes.length == 0 ? Replies.ERROR : Replies.hex(bytes);
    }

    private String writeMemory(long address, long length, byte[] bytes) {
        return Replies.okIf(length == bytes.length && (length == 0 || inferior.write(address, bytes)));
    }

    /** gdb offers with an empty name, and answers with the name that it was asked for. */
    private String exchangeSymbols(PacketArguments arguments) {
        OptionalLong address = arguments.skip(":") ? OptionalLong.empty() : OptionalLong.of(arguments.number());
        String name = (address.isPresent() ? arguments.after(":") : arguments).text();
        int known = ThreadLocals.SYMBOLS.indexOf(name);
        if (known >= 0 && address.isPresent()) {
            threadLocals.learn(name, address.getAsLong());
        }
        return known + 1 < ThreadLocals.SYMBOLS.size()
                ? "qSymbol:" + Replies.hex(ThreadLocals.SYMBOLS.get(known + 1))
                : Replies.OK;
    }

    private String findThreadLocal(int tid, long offset, long linkMap) {
        OptionalLong block =
                threadLocals.blockOf(inferior.state().thread(tid).orElseThrow(PacketArguments.Invalid::new), linkMap);
        return block.isPresent() ? HexFormat.of().toHexDigits(block.getAsLong() + offset) : Replies.ERROR;
    }

    private String runMonitor(String line) {
        try {
            show(connection, monitor.execute(line, execution.selected()).getBytes(StandardCharsets.UTF_8));
            execution.noteJump();
        } catch (ForensicsException e) {
            // After an error reply, gdb would blame the protocol.
            show(connection, errorLine(e));
        }
        return Replies.OK;
    }

    static byte[] errorLine(ForensicsException failure) {
        return ("forensics: " + SafeText.escape(String.valueOf(failure.getMessage())) + "\n")
                .getBytes(StandardCharsets.UTF_8);
    }

    /** On gdb's console, which is only allowed while it waits for a move or a monitor command. */
    private static void show(PacketConnection connection, byte[] bytes) {
        byte[] text = Stream.of(new String(bytes, StandardCharsets.UTF_8).split("\n", -1))
                .map(SafeText::escape)
                .collect(Collectors.joining("\n"))
                .getBytes(StandardCharsets.UTF_8);
        for (int at = 0; at < text.length; at += Replies.LONGEST_DATA) {
            connection.send("O" + Replies.hex(Replies.part(text, at, Replies.LONGEST_DATA)));
        }
    }
}
