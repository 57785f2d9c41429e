<?php
// Adds up orders by customer. Most of the time goes to the interpreter, which reads code and literals from opcache.
opcache_is_script_cached(__FILE__) || http_response_code(500);

final class Order
{
    public function __construct(public string $customer, public int $cents, public int $count) {}

    public function total(): int
    {
        return intdiv($this->cents * $this->count * ($this->count > 5 ? 90 : 100), 100);
    }
}

$totals = [];
for ($number = 0; $number < 100000; $number++) {
    $order = new Order('customer ' . $number * $number % 997, $number * 7919 % 1000, $number % 9);
    $totals[$order->customer] = ($totals[$order->customer] ?? 0) + $order->total();
}
arsort($totals);
echo json_encode(array_slice($totals, 0, 10)), "\n";
