// net/http recovers a handler's panic, so what ends this service is one in its pool of workers.
package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"
)

type job struct {
	plan  int
	user  string
	reply chan int
}

var rates = []int{10, 20, 30}

//go:noinline
func price(j *job) int {
	if j.plan >= len(rates) {
		time.Sleep(100 * time.Millisecond) // Other requests are read meanwhile.
	}
	return rates[j.plan] // fails
}

func main() {
	jobs := make(chan *job)
	for i := 0; i < 4; i++ {
		go func() {
			for j := range jobs {
				j.reply <- price(j)
			}
		}()
	}
	http.HandleFunc("/price", func(w http.ResponseWriter, r *http.Request) {
		plan, _ := strconv.Atoi(r.FormValue("plan"))
		j := &job{plan, r.FormValue("user"), make(chan int)}
		jobs <- j
		fmt.Fprintln(w, <-j.reply)
	})
	listener, err := net.Listen("tcp", "127.0.0.1:"+os.Args[1])
	if err != nil {
		panic(err)
	}
	go func() {
		for range time.Tick(30 * time.Millisecond) {
			if answer, err := http.Get("http://" + listener.Addr().String() + "/health"); err == nil {
				answer.Body.Close()
			}
		}
	}()
	panic(http.Serve(listener, nil))
}
