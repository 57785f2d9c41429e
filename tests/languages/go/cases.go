// Each argument names one way to fail or to wait.
package main

import (
	"errors"
	"fmt"
	"math/rand"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"
)

type order struct {
	ID    int
	Plan  string
	Tags  []string
	Stock map[string]int
	Note  any
	next  *order
}

type quotaError struct {
	Left int
	Err  error
}

func (e *quotaError) Error() string { return fmt.Sprintf("%d left: %v", e.Left, e.Err) }

var rates = []int{10, 20, 30}

func rate(index int) int {
	return rates[index] // index
}

//go:noinline
func price(o *order, label string) int {
	fmt.Println("pricing")
	fmt.Println(label)
	amount := rate(o.ID) // price
	return amount
}

//go:noinline
func nextID(o *order, extra int) int {
	return o.next.ID + extra // nil
}

//go:noinline
func wrapped() {
	_, err := strconv.Atoi("seven")
	panic(&quotaError{3, fmt.Errorf("plan: %w", err)}) // wrapped
}

//go:noinline
func again() {
	defer func() { panic(recover()) }()
	wrapped()
}

//go:noinline
func second() {
	defer func() {
		panic("in cleanup") // second
	}()
	panic(errors.New("first")) // first
}

// Prints what the runtime makes of each panic.
func recovered() {
	var none map[int]int
	var value any = "text"
	index := -1
	for _, failing := range []func(){
		func() { rate(7) },
		func() { rate(index) },
		func() { _ = rates[2 : index+2] },
		func() { _ = rates[:index+10] },
		func() { none[1] = 1 },
		func() { _ = value.(int) },
		func() { _ = value.(error) },
		func() { index = 1 / (index + 1) },
		func() { nextID(&order{}, 0) },
		func() { panic(42) },
		func() { _, err := strconv.Atoi("x"); panic(err) },
	} {
		func() {
			defer func() { fmt.Println(recover()) }()
			failing()
		}()
	}
}

type account struct {
	id int
	mu sync.Mutex
}

func transfer(from, to *account, ready *sync.WaitGroup) {
	from.mu.Lock()
	defer from.mu.Unlock()
	ready.Done()
	ready.Wait()
	to.mu.Lock()
	defer to.mu.Unlock()
}

var table sync.RWMutex

func reader(results chan int, group *sync.WaitGroup) {
	defer group.Done()
	table.RLock()
	results <- 1
}

var forgotten sync.Mutex

func forget(done chan int) {
	forgotten.Lock()
	close(done)
}

func latecomer() {
	done := make(chan int)
	go forget(done)
	<-done
	forgotten.Lock()
}

var borrowed sync.Mutex

// Its deferred unlock is pending, but another goroutine has the lock.
func relocker() {
	borrowed.Lock()
	defer borrowed.Unlock()
	borrowed.Unlock()
	taken := make(chan int)
	go func() {
		borrowed.Lock()
		close(taken)
		select {}
	}()
	<-taken
	borrowed.Lock()
}

var twice sync.Mutex

func reenter() {
	twice.Lock()
	defer twice.Unlock()
	twice.Lock()
}

// The runtime sees no deadlock while one goroutine sleeps.
func hang() {
	var ready sync.WaitGroup
	one, other := &account{id: 1}, &account{id: 2}
	ready.Add(2)
	go transfer(one, other, &ready)
	go transfer(other, one, &ready)
	go relocker()
	for all := ""; strings.Count(all, "lockSlow") < 3 || strings.Contains(all, "[runnable"); all = string(dump()) {
		time.Sleep(10 * time.Millisecond)
	}
	fmt.Println("stuck")
	time.Sleep(10 * time.Minute)
}

func collector(results chan int) {
	<-results
}

func deadlock() {
	var ready, readers sync.WaitGroup
	one, other := &account{id: 1}, &account{id: 2}
	ready.Add(2)
	go transfer(one, other, &ready)
	go transfer(other, one, &ready)
	table.Lock()
	defer table.Unlock()
	results := make(chan int)
	readers.Add(1)
	go reader(results, &readers)
	go collector(results)
	go latecomer()
	go reenter()
	readers.Wait()
}

type walker interface{ walk(depth int) }

type byValue struct{ a, b int }

func (byValue) walk(depth int) { descend(depth) }

func inlined(depth int) { descend(depth) }

func twiceInlined(depth int) { inlined(depth) }

func generic[T any](value T, depth int) T {
	descend(depth)
	return value
}

//go:noinline
func large(depth int) int {
	var room [700]int
	room[depth] = int(time.Now().Unix())
	descend(depth)
	return room[depth/2]
}

var (
	anyWalker walker = byValue{}
	park             = make(chan int)
	leaf      func()
)

// Takes a random way down, through each kind of call.
func descend(depth int) {
	if depth == 0 {
		leaf()
		return
	}
	switch rand.Intn(6) {
	case 0:
		anyWalker.walk(depth - 1)
	case 1:
		twiceInlined(depth - 1)
	case 2:
		generic("text", depth-1)
	case 3:
		large(depth - 1)
	case 4:
		defer descend(depth - 1)
	default:
		func() { descend(depth - 1) }()
	}
}

//go:noinline
func dump() []byte {
	buffer := make([]byte, 1<<16)
	return append([]byte("STACKS\n"), buffer[:runtime.Stack(buffer, true)]...)
}

func stacks(count int) {
	for i := 0; i < count; i++ {
		arrived := make(chan int)
		leaf = func() { arrived <- 0; <-park }
		go descend(1 + rand.Intn(8))
		<-arrived
		if i >= 4 {
			park <- 0
		}
		leaf = func() { os.Stdout.Write(dump()) }
		descend(1 + rand.Intn(8))
	}
}

func main() {
	bad := &order{ID: 7, Plan: "gold", Tags: []string{"a", "b"}, Stock: map[string]int{"pen": 4}, Note: 2.5}
	switch os.Args[1] {
	case "index":
		price(bad, "first try")
	case "nil":
		nextID(bad, 5)
	case "again":
		again()
	case "second":
		second()
	case "unlock":
		new(sync.Mutex).Unlock() // unlock
	case "recovered":
		recovered()
	case "deadlock":
		deadlock()
	case "hang":
		hang()
	case "stacks":
		count, _ := strconv.Atoi(os.Args[2])
		stacks(count)
	}
}
