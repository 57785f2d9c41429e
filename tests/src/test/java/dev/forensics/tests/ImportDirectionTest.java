package dev.forensics.tests;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.library.Architectures;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ImportDirectionTest {
    /** Read from the modules' folders, because the daemon is not on this module's class path. */
    private static final JavaClasses PRODUCT = new ClassFileImporter()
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
        assertThat(PRODUCT).extracting(JavaClass::getName).contains("dev.forensics.linux.ForensicsException");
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
        layers.ensureAllClassesAreContainedInArchitecture().check(PRODUCT);
    }

    @Test
    void noPackagesFormACycle() {
        slices().matching("dev.forensics.(**)").should().beFreeOfCycles().check(PRODUCT);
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
                .check(PRODUCT);
    }
}
