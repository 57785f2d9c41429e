// GET /N answers with the SHA-256 of the first N squares, sorted as text.
package main

import (
	"crypto/sha256"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"sort"
	"strconv"
	"strings"
	"syscall"
)

func digest(response http.ResponseWriter, request *http.Request) {
	count, err := strconv.Atoi(request.URL.Path[1:])
	if err != nil {
		http.NotFound(response, request)
		return
	}
	var squares []string
	for number := 0; number < count; number++ {
		squares = append(squares, strconv.Itoa(number*number))
	}
	sort.Strings(squares)
	fmt.Fprintf(response, "%x", sha256.Sum256([]byte(strings.Join(squares, ","))))
}

func main() {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	go func() {
		log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Args[1], http.HandlerFunc(digest)))
	}()
	log.Print("stopped by signal: ", <-stop)
}
