// Throws and catches one of each kind of exception, printing its message, and then ends by a nested one.
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

namespace shop {
struct Constant : std::exception {
    const char *what() const noexcept override { return "a constant"; }
};

struct Tagged {
    virtual ~Tagged() = default;
    long tag = 1;
};

struct Stored : Tagged, virtual std::exception {
    std::string text = "a text that is too long to lie in the object";
    const char *what() const noexcept override { return text.c_str(); }
};

template <typename T> [[gnu::noinline]] void load(T plan) {
    throw std::out_of_range("no plan " + std::to_string(plan)); // load
}

[[gnu::noinline]] void price(int plan) {
    try {
        load(plan);
    } catch (...) {
        std::throw_with_nested(std::runtime_error("cannot price")); // price
    }
}
} // namespace shop

int main() {
    void (*const failing[])() = {
        [] { throw shop::Constant(); },
        [] { throw shop::Stored(); },
        [] { throw std::system_error(ENOENT, std::generic_category(), "open"); },
        [] { (void)std::vector<int>(2).at(5); },
        [] { std::rethrow_exception(std::make_exception_ptr(std::logic_error("made"))); },
        [] { throw "bare"; },
    };
    for (auto each : failing) {
        try {
            each();
        } catch (const std::exception &error) {
            puts(error.what());
        } catch (const char *text) {
            puts(text);
        }
    }
    fflush(stdout);
    try {
        shop::price(7);
    } catch (...) {
        throw;
    }
}
