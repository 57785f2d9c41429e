package dev.forensics.report.language.rust;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RustNamesTest {
    private static final String GENERIC = "_RINvCs1234_4shop5priceTReAhj3_EFUKCmEbDG_NtB2_4Planp4ItemcEL_Kan5_E";

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "_ZN4shop5price17h0123456789abcdefE | shop::price",
                "_ZN4shop4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE.llvm.12 | shop::main::{{closure}}",
                "_ZN36_$LT$T$u20$as$u20$core..any..Any$GT$7type_id17h0123456789abcdefE | <T as core::any::Any>::type_id",
                "_RNCNvCs1234_4shop4mains_0B3_ | shop::main::{closure#1}",
                "_RNvXCs1234_4shopNtB2_4PlanNtB2_5Price3get | <shop::Plan as shop::Price>::get",
                "_RNvCs1234_4shopu8gdel_5qa | shop::g\u00f6del",
                GENERIC
                        + " | shop::price::<(&str, [u8; 3]), unsafe extern \"C\" fn(u32) -> bool, dyn for<'a> shop::Plan<Item = char>, -5>"
            })
    void readsBothSchemes(String symbol, String name) {
        assertThat(RustNames.demangle(symbol)).contains(name);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"main", "_ZN4shop5priceEi", "_R", "_RNvB_1a", "_RNvC99999999999a", "_ZN99a17h0123456789abcdefE"})
    void leavesOtherSymbolsAlone(String symbol) {
        assertThat(RustNames.demangle(symbol)).isEmpty();
    }

    @Test
    void removesTheHashesThatGdbLeaves() {
        assertThat(RustNames.withoutHashes("shop::price::h0123456789abcdef")).contains("shop::price");
        assertThat(RustNames.withoutHashes("shop[3c1c0fe5a2b7d4e9]::price")).contains("shop::price");
        assertThat(RustNames.withoutHashes("shop::price(int)")).isEmpty();
    }

    @Test
    void aDamagedSymbolGivesABoundedNameOrNone() {
        Random random = new Random(1);
        for (int i = 0; i < 5000; i++) {
            char[] symbol = GENERIC.toCharArray();
            symbol[2 + random.nextInt(symbol.length - 2)] = GENERIC.charAt(random.nextInt(symbol.length));
            assertThat(RustNames.demangle(new String(symbol)).orElse("")).hasSizeLessThan(1 << 14);
        }
    }
}
