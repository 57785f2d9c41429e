package main

import "os"

func main() {
	if os.Args[1] == "1" {
		panic("request " + os.Args[2])
	}
	var sessions map[string]int
	sessions[os.Args[2]]++
}
