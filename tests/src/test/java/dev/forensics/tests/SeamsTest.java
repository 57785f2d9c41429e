package dev.forensics.tests;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.forensics.x86.code.Comparison;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.cpu.VectorState;
import dev.forensics.x86.ptrace.StoppedTracee;
import org.junit.jupiter.api.Test;

/** What knows the processor stays in its module, and replay needs no knowledge of the C library. */
class SeamsTest {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.forensics");
    private static final String[] READERS = {"dev.forensics.replay..", "dev.forensics.debug..", "dev.forensics.report.."
    };

    @Test
    void onlyTheX86ModuleDecodesInstructions() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.forensics.x86..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("com.github.icedland..")
                .check(PRODUCT);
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
                .check(PRODUCT);
    }

    @Test
    void replayAndTimeTravelWorkWithAnyCLibrary() {
        noClasses()
                .that()
                .resideInAnyPackage("dev.forensics.trace..", "dev.forensics.replay..", "dev.forensics.debug.travel..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("dev.forensics.linux.glibc..")
                .check(PRODUCT);
    }
}
