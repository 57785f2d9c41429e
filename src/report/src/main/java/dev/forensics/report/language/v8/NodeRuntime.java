package dev.forensics.report.language.v8;

import dev.forensics.report.language.LanguageRuntime;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.language.UnknownRuntime;
import dev.forensics.report.process.ElfModule;
import dev.forensics.report.process.ProcessView;
import java.util.Optional;

/** JavaScript on Node, whose V8 is in the executable or in {@code libnode}. */
public final class NodeRuntime implements LanguageRuntime {
    private static final String VERSION = "_ZN2v88internal7Version6";
    private static final String START = "_ZN4node5StartEiPPc";

    @Override
    public boolean isLibrary(String name) {
        return name.equals("node") || name.startsWith("libnode.so");
    }

    @Override
    public Optional<RuntimeReader> find(ProcessView view) {
        return view.modules().stream()
                .filter(module ->
                        !module.name().startsWith("lib") || module.name().startsWith("libnode"))
                .filter(module -> module.address(START).isPresent() && hasItsData(view, module))
                .findFirst()
                .map(module -> reader(view, module));
    }

    /** It has not while it is being loaded. Nor has the second mapping of the file that V8 makes for its builtins. */
    private static boolean hasItsData(ProcessView view, ElfModule module) {
        return module.address(VERSION + "major_E")
                .flatMap(view::mappingAt)
                .filter(data -> data.isWritable() && data.name().equals(module.path()))
                .isPresent();
    }

    private static int read(ProcessView view, ElfModule module, String variable) {
        return module.address(variable).map(view::readInt).orElse(0);
    }

    private static RuntimeReader reader(ProcessView view, ElfModule module) {
        int major = read(view, module, VERSION + "major_E");
        int minor = read(view, module, VERSION + "minor_E");
        String found = "Node.js with V8 " + major + "." + minor;
        V8Version version = V8Version.of(major, minor).orElseThrow(() -> new UnknownRuntime(found, V8Version.KNOWN));
        if (read(view, module, V8Layout.PREFIX + "TaggedSize") != V8Heap.WORD) {
            throw new UnknownRuntime(
                    found + ", built with compressed pointers or without its v8dbg constants,",
                    "the usual builds of " + V8Version.KNOWN);
        }
        return new NodeReader(module, new V8Layout(version, module, view));
    }
}
