package main

import "fmt"

type User struct {
	Name  string
	Marks []int
}

var quotes int

//go:noinline
func quote(user *User, item string, rate float64, depth int) int {
	var padding [512]int // The stack has to grow, which starts the function again.
	padding[depth] = len(item)
	quotes++ // counting
	if depth > 0 {
		return quote(user, item, rate, depth-1) + padding[depth/2]
	}
	return int(rate) + len(user.Name)
}

func main() {
	done := make(chan int)
	go func() { done <- quote(&User{"ann", []int{3, 4}}, "tea", 1.5, 20) }()
	fmt.Println(<-done)
}
