package dev.forensics.tests;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.library.Architectures;
import dev.forensics.x86.code.Comparison;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.cpu.VectorState;
import dev.forensics.x86.ptrace.StoppedTracee;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Imports point one way, what knows the processor stays in its module, and replay needs no knowledge of the C library. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ImportDirectionTest {
    private static final String[] READERS = {"dev.forensics.replay..", "dev.forensics.debug..", "dev.forensics.report.."
    };

    /** Read from the modules' folders, because the daemon is not on this module's class path. */
    private final JavaClasses product = new ClassFileImporter()
            .importPaths(Stream.of(
                            "src/linux",
                            "src/x86",
                            "src/trace",
                            "src/store",
                            "src/agent",
                            "src/record",
                            "src/replay",
                            "src/debug",
                            "src/report",
                            "forensics-cli",
                            "daemon")
                    .map(module -> Path.of(System.getProperty("forensics.home"), module, "target", "classes"))
                    .filter(Files::isDirectory)
                    .toList());

    @Test
    void theRulesSeeTheProduct() {
        assertThat(product).extracting(JavaClass::getName).contains("dev.forensics.linux.ForensicsException");
    }

    @Test
    void importsPointOneWay() {
        var layers = Architectures.layeredArchitecture().consideringOnlyDependenciesInLayers();
        for (String layer : new String[] {
            "linux", "x86", "trace", "store", "agent", "record", "replay", "debug", "report", "cli", "daemon"
        }) {
            layers = layers.optionalLayer(layer).definedBy("dev.forensics." + layer + "..");
        }
        layers = layers.whereLayer("linux").mayNotAccessAnyLayer();
        layers = layers.whereLayer("agent").mayNotAccessAnyLayer();
        layers = layers.whereLayer("x86").mayOnlyAccessLayers("linux");
        layers = layers.whereLayer("trace").mayOnlyAccessLayers("linux", "x86");
        layers = layers.whereLayer("store").mayOnlyAccessLayers("linux", "trace");
        layers = layers.whereLayer("record").mayOnlyAccessLayers("linux", "x86", "trace", "agent");
        layers = layers.whereLayer("replay").mayOnlyAccessLayers("linux", "x86", "trace", "agent");
        layers = layers.whereLayer("debug").mayOnlyAccessLayers("linux", "x86", "trace", "agent", "replay");
        layers = layers.whereLayer("report").mayOnlyAccessLayers("linux", "x86", "trace", "replay", "debug");
        layers = layers.whereLayer("cli").mayNotBeAccessedByAnyLayer();
        layers = layers.whereLayer("daemon").mayNotBeAccessedByAnyLayer();
        layers.ensureAllClassesAreContainedInArchitecture().check(product);
    }

    @Test
    void noPackagesFormACycle() {
        slices().matching("dev.forensics.(**)").should().beFreeOfCycles().check(product);
    }

    @Test
    void onlyTheDaemonKnowsQuarkus() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.forensics.daemon..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "io.quarkus..", "io.smallrye..", "io.vertx..", "jakarta..", "org.eclipse.microprofile..")
                .check(product);
    }

    @Test
    void onlyTheX86ModuleDecodesInstructions() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.forensics.x86..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("com.github.icedland..")
                .check(product);
    }

    /** The compiler inlines the registers' numbers, so the rule is about the methods that take one. */
    @Test
    void replayAndItsUsersNameRegistersByTheirRole() {
        noClasses()
                .that()
                .resideInAnyPackage(READERS)
                .should()
                .callMethod(Registers.class, "get", int.class)
                .orShould()
                .callMethod(Registers.class, "set", int.class, long.class)
                .orShould()
                .callMethod(Registers.class, "name", int.class)
                .orShould()
                .callMethod(VectorState.class, "word", int.class)
                .orShould()
                .callMethod(VectorState.class, "toBytes")
                .orShould()
                .callMethod(StoppedTracee.class, "setDebugRegister", int.class, long.class)
                .orShould()
                .dependOnClassesThat(JavaClass.Predicates.belongToAnyOf(
                        Comparison.Register.class,
                        Comparison.VectorLane.class,
                        Comparison.MaskRegister.class,
                        Comparison.X87Mantissa.class))
                .check(product);
    }

    @Test
    void replayAndTimeTravelWorkWithAnyCLibrary() {
        noClasses()
                .that()
                .resideInAnyPackage("dev.forensics.trace..", "dev.forensics.replay..", "dev.forensics.debug.travel..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("dev.forensics.linux.glibc..")
                .check(product);
    }
}
