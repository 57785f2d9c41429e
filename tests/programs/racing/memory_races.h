// Actions that touch shared memory with instructions alone.
#pragma once

#include "racer.h"

#include <immintrin.h>

typedef uint64_t __attribute__((aligned(1))) unaligned_word;

static void count_plainly(struct racer *racer) {
    long times = 1L << pick(racer, 18);
    for (long i = 0; i < times; i++) {
        board()->counters[PLAIN].value++;
    }
    racer->attempts[PLAIN] += times;
    see(racer, board()->counters[PLAIN].value);
}

static void count_across_computing(struct racer *racer) {
    long before = board()->counters[ACROSS_COMPUTING].value;
    compute(racer);
    board()->counters[ACROSS_COMPUTING].value = before + 1;
    racer->attempts[ACROSS_COMPUTING]++;
    see(racer, before);
}

static void count_atomically(struct racer *racer) {
    volatile long *counter = &board()->counters[ATOMIC].value;
    for (long left = 1 + pick(racer, 8); left > 0; left--) {
        long seen = __atomic_fetch_add(counter, 1, __ATOMIC_SEQ_CST);
        compute_for(racer, pick(racer, 200));
        while (!__atomic_compare_exchange_n(counter, &seen, seen + 1, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
            see(racer, seen);
        }
        racer->attempts[ATOMIC] += 2;
        see(racer, __atomic_exchange_n(first_word(pick(racer, FIELD_PAGES)), racer->digest, __ATOMIC_SEQ_CST));
    }
}

static void swap_words(struct racer *racer) {
    for (long left = 1 + pick(racer, 40); left > 0; left--) {
        volatile unaligned_word *word = (unaligned_word *)pick_place(racer, sizeof *word);
        see(racer, *word);
        *word = racer->digest;
    }
}

__attribute__((target("avx2"))) static void add_wide_vectors(char *to, const char *from) {
    _mm256_storeu_si256((__m256i *)to, _mm256_add_epi8(_mm256_loadu_si256((const __m256i *)from),
                                                       _mm256_loadu_si256((const __m256i *)to)));
}

static void move_vectors(struct racer *racer) {
    for (long left = 1 + pick(racer, 20); left > 0; left--) {
        char *from = pick_place(racer, sizeof(__m256i));
        char *to = pick_place(racer, sizeof(__m256i));
        // It stays in a register while the process may lose the page.
        __m128i held = _mm_loadu_si128((__m128i *)from);
        if (pick(racer, 2) && __builtin_cpu_supports("avx2")) {
            add_wide_vectors(to, from);
        }
        _mm_storeu_si128((__m128i *)to, _mm_add_epi64(held, _mm_set1_epi64x(racer->digest)));
        see(racer, _mm_cvtsi128_si64(held));
    }
}

static void repeat_move(void *to, const void *from, long size) {
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static void repeat_store(void *to, uint64_t word, long words) {
    __asm__ volatile("rep stosq" : "+D"(to), "+c"(words) : "a"(word) : "memory");
}

// A string instruction may meet a page that it cannot have when it is half done.
static void move_strings(struct racer *racer) {
    char copy[3 * PAGE];
    long size = pick(racer, 2) ? PAGE * (1 + pick(racer, 3)) : 8 + pick(racer, sizeof copy - 8);
    char *place = pick_place(racer, size);
    switch (pick(racer, 4)) {
    case 0:
        repeat_store(place, racer->digest, size / 8);
        break;
    case 1:
        repeat_move(place, pick_place(racer, size), size);
        break;
    case 2:
        repeat_move(place, table_object.view + pick(racer, table_object.size - size), size);
        break;
    }
    repeat_move(copy, pick_place(racer, size), size);
    see(racer, digest(copy, size));
}

// If each kept the pages that it has touched, neighbours would wait for each other for ever.
static void cross_pages(struct racer *racer) {
    long pause = 20 << pick(racer, 6);
    for (long step = 0; step < 3; step++) {
        volatile uint64_t *word = first_word(racer->worker % 2 ? step : 2 - step);
        see(racer, *word);
        *word = racer->digest;
        compute_for(racer, pause);
    }
}

static volatile uint64_t *table_word(uint64_t index) {
    return (volatile uint64_t *)table_object.view + index % (table_object.size / sizeof(uint64_t));
}

// Each word chooses the next, and the few that get written are looked at all the time.
static void read_table(struct racer *racer) {
    uint64_t value = racer->digest;
    for (long left = 500 << pick(racer, 8); left > 0; left--) {
        value = fold(value, *table_word(value) + *table_word(left % 4 * 5000));
    }
    see(racer, value);
}

static void write_table_rarely(struct racer *racer) {
    if (pick(racer, 4) == 0) {
        *table_word(pick(racer, 2) ? pick(racer, 4) * 5000 : pick(racer, LONG_MAX)) = racer->digest;
    }
}
