<?php
// The code of both pages lies in opcache's shared memory, or the request fails.
opcache_is_script_cached(__FILE__) || http_response_code(500);

$prices = [];
for ($item = 1; $item <= 40; $item++) {
    $prices["item $item"] = $item * $item % 97;
}
asort($prices);
echo json_encode($prices), "\n";
