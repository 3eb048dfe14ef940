use super::{of_path, of_symbol};
use crate::support::*;

/// The outline is the same with a BOM and CRLF, and a search from cold finds each of `names`.
#[track_caller]
fn check(file: &str, source: &str, expected: &str, names: &str) {
    let rig = Rig::new();
    rig.write(file, source);
    let saved_on_windows = format!("windows/{file}");
    rig.write(&saved_on_windows, format!("\u{feff}{}", source.replace('\n', "\r\n")));
    let results = rig.calls(&[], [of_path(file), of_path(&saved_on_windows)]).ok().results();
    assert_eq!(results, [expected, expected]);
    for (round, name) in names.split(' ').enumerate() {
        // A content that the cache has not seen.
        rig.write(file, format!("{source}{}", "\n".repeat(round + 1)));
        let found = &rig.calls(&[], [of_symbol(name)]).ok().results()[0];
        assert!(found.lines().any(|line| line.starts_with(file)), "{name}: {found}");
    }
}

#[test]
fn rust() {
    let source = "\
#[derive(Debug)]
pub struct Pool<T> { size: T }
const LIMIT: usize = 4;
impl<T> Drop for Pool<T> {
    fn drop(
        &mut self,
    ) {
        const LOCAL: u8 = 1;
    }
}
trait Shape { fn area(&self) -> f64; }
macro_rules! twice { () => {} }
mod inner { fn größe() {} }
";
    let expected = "\
2 pub struct Pool<T>
3 const LIMIT: usize
4-10 impl<T> Drop for Pool<T>
  5-9 fn drop(&mut self)
11 trait Shape
  11 fn area(&self) -> f64
12 macro_rules! twice
13 mod inner
  13 fn größe()
";
    check("a.rs", source, expected, "Pool LIMIT drop Shape area twice! inner größe");
}

#[test]
fn python() {
    let source = "\
LIMIT = 4
@cached
class Pool(Base):
    size = 1
    async def take(self) -> int:
        # Why.
        def inner(): pass
if True:
    def later(): pass
";
    let expected = "\
1 LIMIT
3-7 class Pool(Base)
  5-7 async def take(self) -> int
    7 def inner()
9 def later()
";
    check("a.py", source, expected, "LIMIT Pool take inner later");
}

#[test]
fn typescript() {
    let source = "\
export interface Shape { area(): number }
export type Id = string;
export default abstract class Pool<T> extends Base {
  size = 1;
  take = async () => {};
  static make<T>(): void {}
}
export const $load = (id: Id): void => { const local = 1; };
namespace Inner { enum Colour { Red } }
";
    let expected = "\
1 export interface Shape
  1 area(): number
2 export type Id
3-7 export default abstract class Pool<T> extends Base
  5 take = async () =>
  6 static make<T>(): void
8 export const $load = (id: Id): void =>
9 namespace Inner
  9 enum Colour
";
    check("a.ts", source, expected, "Shape area Id Pool take make $load Inner Colour");
    check("a.tsx", "const View = () => <p>it's</p>;\n", "1 const View = () =>\n", "View");
}

#[test]
fn javascript() {
    let source = "\
const fs = require('fs');
app.listen = function (port) {};
module.exports = { start() {}, stop: () => {}, size: 1 };
(function () {
  function* hidden() {}
})();
class Pool { #take() {} }
";
    let expected = "\
2 app.listen = function (port)
3 start()
3 stop: () =>
5 function* hidden()
7 class Pool
  7 #take()
";
    check("a.js", source, expected, "app.listen start stop hidden Pool #take");
}

#[test]
fn go() {
    let source = "\
package a
const (
\tRed = iota
\tGreen
)
type Pool struct { size int }
type Shape interface {
\tArea() float64
}
func (p *Pool) Take() error { return nil }
func New[T any]() {}
";
    let expected = "\
3 Red
4 Green
6 type Pool struct
7-9 type Shape interface
  8 Area() float64
10 func (p *Pool) Take() error
11 func New[T any]()
";
    check("a.go", source, expected, "Red Green Pool Shape Area Take New");
}

#[test]
fn java() {
    let source = "\
public class Pool<T> {
  private int size;
  Pool() {}
  @Override
  public List<T> take(int count) throws Empty { return null; }
  enum Colour { RED; void paint() {} }
  record Point(int x) {}
}
";
    let expected = "\
1-8 public class Pool<T>
  3 Pool()
  5 public List<T> take(int count) throws Empty
  6 enum Colour
    6 void paint()
  7 record Point(int x)
";
    check("A.java", source, expected, "Pool take Colour paint Point");
}

#[test]
fn c() {
    let source = "\
#ifndef GUARD
#define GUARD
#define LIMIT 4
typedef struct pool { int size; } pool_t;
typedef void (*callback)(int);
struct pool *find(int id);
static int count = 0;
static char *
take(pool_t *pool)
{
\treturn 0;
}
#endif
";
    let expected = "\
3 #define LIMIT
4 struct pool
4 typedef struct pool pool_t
5 typedef void (*callback)(int)
6 struct pool *find(int id)
7 static int count
8-12 static char * take(pool_t *pool)
";
    check("a.c", source, expected, "LIMIT pool pool_t callback find count take");
}
