//! Multi-head self-attention over one unpadded text.

use wide::f32x4;

const BLOCK: usize = 16;
type Block = [f32x4; BLOCK / 4];

/// Replaces each token's query with the values that it attends to. All are `[tokens, width]`.
pub fn attend(queries: &mut [f32], keys: &[f32], values: &[f32], width: usize, heads: usize) {
    let (tokens, depth) = (queries.len() / width, width / heads);
    let scale = 1.0 / (depth as f32).sqrt();
    // A head's keys, transposed, and its values: in blocks of columns, padded with zeros.
    let mut head_keys = vec![[0.0; BLOCK]; tokens.div_ceil(BLOCK) * depth];
    let mut head_values = vec![[0.0; BLOCK]; depth.div_ceil(BLOCK) * tokens];
    let mut scores = vec![0.0; tokens.next_multiple_of(BLOCK)];
    let mut mixed = vec![0.0; depth.next_multiple_of(BLOCK)];

    for head in (0..heads).map(|head| head * depth..(head + 1) * depth) {
        for (t, (key, value)) in keys.chunks(width).zip(values.chunks(width)).enumerate() {
            for (row, key) in head_keys[t / BLOCK * depth..].iter_mut().zip(&key[head.clone()]) {
                row[t % BLOCK] = key * scale;
            }
            for (b, block) in value[head.clone()].chunks(BLOCK).enumerate() {
                match block.try_into() {
                    Ok(whole) => head_values[b * tokens + t] = whole,
                    Err(_) => head_values[b * tokens + t][..block.len()].copy_from_slice(block),
                }
            }
        }
        for query in queries.chunks_mut(width).map(|row| &mut row[head.clone()]) {
            mix(query, &head_keys, &mut scores);
            let total = exponentiate(&mut scores, tokens);
            mix(&scores[..tokens], &head_values, &mut mixed);
            query.iter_mut().zip(&mixed).for_each(|(out, mixed)| *out = mixed / total);
        }
    }
}

/// The sum of the rows, each times its weight. `blocks` has all rows of one block, then of the next.
fn mix(weights: &[f32], blocks: &[[f32; BLOCK]], output: &mut [f32]) {
    for (rows, output) in blocks.chunks(weights.len()).zip(output.as_chunks_mut::<BLOCK>().0) {
        let mut sums = Block::default();
        let term = |row: &[f32; BLOCK], weight: f32, at: usize| {
            f32x4::from_array(row.as_chunks().0[at]) * weight
        };
        // Four rows a turn, because the sums wait on the stack between turns.
        let ((fours, rest), (weights, last)) = (rows.as_chunks::<4>(), weights.as_chunks::<4>());
        for (r, w) in fours.iter().zip(weights) {
            for (at, sum) in sums.iter_mut().enumerate() {
                *sum += (term(&r[0], w[0], at) + term(&r[1], w[1], at))
                    + (term(&r[2], w[2], at) + term(&r[3], w[3], at));
            }
        }
        for (row, &weight) in rest.iter().zip(last) {
            for (at, sum) in sums.iter_mut().enumerate() {
                *sum += term(row, weight, at);
            }
        }
        output.copy_from_slice(sums.map(f32x4::to_array).as_flattened());
    }
}

/// The numerators of a softmax over the first `count` scores. Returns their sum.
fn exponentiate(scores: &mut [f32], count: usize) -> f32 {
    let used = &mut scores[..count.next_multiple_of(4)];
    used[count..].fill(f32::MIN);
    let quads = used.as_chunks_mut().0;
    let top =
        quads.iter().fold(f32x4::splat(f32::MIN), |top, &q| top.fast_max(f32x4::from_array(q)));
    let top = top.to_array().into_iter().fold(f32::MIN, |a, b| if b > a { b } else { a });
    let mut total = f32x4::ZERO;
    for quad in quads {
        // The floor keeps products clear of subnormal numbers, which are slow.
        let power = (f32x4::from_array(*quad) - top).fast_max(f32x4::splat(-40.0)).exp();
        total += power;
        *quad = power.to_array();
    }
    total.reduce_add()
}
