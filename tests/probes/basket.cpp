#include <string>
#include <vector>

namespace shop {
struct Named {
    std::string name = "a basket with a long name";
};
struct Basket : Named {
    std::vector<int> prices;
    __attribute__((noinline)) void add(const std::string &item, int price) {
        prices.push_back(price + item.size());
    }
};
} // namespace shop

int main() {
    shop::Basket basket;
    basket.add("tea", 4);
    basket.add("rye", 6);
}
