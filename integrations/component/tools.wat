;; Writes a function's arguments as a JSON object, and passes that to the JSON API.
;; build.js adds an export for each function of tools.wit, made of $begin, $field and $finish.
(module
  (import "memorandum:memory/api@1.0.0" "call"
    (func $call (param i32 i32 i32 i32 i32 i32 i32 i32)))
  (memory (export "memory") 1)

  ;; 0 is where the API's result lands, 32 is where ours is put, and build.js has 256 to 4096.
  (data (i32.const 64) "0123456789abcdef")
  (data (i32.const 96) "{\"bounded\":true,\"listed_only\":true}")

  ;; Memory is handed out from here upwards, and all taken back when a call has returned.
  (global $end (mut i32) (i32.const 4096))
  (global $json (mut i32) (i32.const 0))

  (func $release (param i32) (global.set $end (i32.const 4096)))

  (func $take (param $size i32) (result i32)
    (local $start i32)
    (local.set $start (global.get $end))
    (global.set $end (i32.add (local.get $start) (local.get $size)))
    (if (i32.lt_u (global.get $end) (local.get $start)) (then unreachable))
    (loop $grow
      (if (i32.ge_u (i32.shr_u (global.get $end) (i32.const 16)) (memory.size))
        (then
          (br_if $grow (i32.ne (memory.grow (i32.const 16)) (i32.const -1)))
          unreachable)))
    (local.get $start))

  ;; Only texts are allocated, so nothing needs aligning.
  (func (export "cabi_realloc") (param $old i32) (param $had i32) (param i32) (param $size i32) (result i32)
    (local $new i32)
    (local.set $new (call $take (local.get $size)))
    (memory.copy (local.get $new) (local.get $old)
      (select (local.get $had) (local.get $size) (i32.lt_u (local.get $had) (local.get $size))))
    (local.get $new))

  (func $put (param $byte i32) (i32.store8 (call $take (i32.const 1)) (local.get $byte)))

  ;; A quote mark, a backslash or a control character becomes \u00XX.
  (func $quoted (param $at i32) (param $left i32)
    (local $byte i32)
    (call $put (i32.const 0x22))
    (block $done
      (loop $next
        (br_if $done (i32.eqz (local.get $left)))
        (local.set $byte (i32.load8_u (local.get $at)))
        (if (i32.or (i32.lt_u (local.get $byte) (i32.const 0x20))
              (i32.or (i32.eq (local.get $byte) (i32.const 0x22)) (i32.eq (local.get $byte) (i32.const 0x5c))))
          (then
            (i32.store (call $take (i32.const 4)) (i32.const 0x3030755c))
            (call $put (i32.load8_u offset=64 (i32.shr_u (local.get $byte) (i32.const 4))))
            (call $put (i32.load8_u offset=64 (i32.and (local.get $byte) (i32.const 15)))))
          (else (call $put (local.get $byte))))
        (local.set $at (i32.add (local.get $at) (i32.const 1)))
        (local.set $left (i32.sub (local.get $left) (i32.const 1)))
        (br $next)))
    (call $put (i32.const 0x22)))

  (func $begin (global.set $json (global.get $end)))

  ;; Writes ,"name":"value". $finish turns the first comma into the opening brace.
  (func $field (param $name i32) (param $name-length i32) (param $value i32) (param $length i32)
    (call $put (i32.const 0x2c))
    (call $quoted (local.get $name) (local.get $name-length))
    (call $put (i32.const 0x3a))
    (call $quoted (local.get $value) (local.get $length)))

  (func $finish (param $operation i32) (param $length i32) (result i32)
    (i32.store8 (global.get $json) (i32.const 0x7b))
    (call $put (i32.const 0x7d))
    (call $call
      (local.get $operation) (local.get $length)
      (global.get $json) (i32.sub (global.get $end) (global.get $json))
      (i32.const 1) (i32.const 96) (i32.const 35)
      (i32.const 0))
    ;; A result's text is at 4. An error has its code there, and its message at 8.
    (i32.store8 (i32.const 32) (i32.load8_u (i32.const 0)))
    (i64.store (i32.const 36) (i64.load (select (i32.const 8) (i32.const 4) (i32.load8_u (i32.const 0)))))
    (i32.const 32))
)
