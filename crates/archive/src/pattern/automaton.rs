//! Many patterns as one tree of tokens. Those that start alike share their nodes, so a name's
//! letter costs only as much as the patterns that it could still match.

use std::collections::BTreeMap;

use super::glob::{Letter, Token};

pub(super) type NodeId = u32;

#[derive(Debug, Default)]
pub(super) struct Automaton {
    /// By node, and then by token.
    edges: Vec<(Token, NodeId)>,
    nodes: Vec<Node>,
}

#[derive(Clone, Debug, Default)]
struct Node {
    /// Its range of `edges`.
    edges: (u32, u32),
    is_star: bool,
}

/// The edges so far, by the node that they leave.
pub(super) struct Growing {
    roots: NodeId,
    edges: BTreeMap<(NodeId, Token), NodeId>,
}

impl Growing {
    /// The first nodes are the roots.
    pub fn new(roots: NodeId) -> Self {
        Self { roots, edges: BTreeMap::new() }
    }

    pub fn len(&self) -> NodeId {
        self.roots + self.edges.len() as NodeId
    }

    pub fn follow(&mut self, node: NodeId, token: Token) -> NodeId {
        let fresh = self.len();
        *self.edges.entry((node, token)).or_insert(fresh)
    }

    pub fn finish(self) -> Automaton {
        let mut nodes = vec![Node::default(); self.len() as usize];
        let mut edges = Vec::with_capacity(self.edges.len());
        for (at, ((from, token), to)) in (0..).zip(self.edges) {
            nodes[to as usize].is_star = matches!(token, Token::Star | Token::Rest);
            let range = &mut nodes[from as usize].edges;
            *range = (if range.1 == 0 { at } else { range.0 }, at + 1);
            edges.push((token, to));
        }
        Automaton { edges, nodes }
    }
}

impl Automaton {
    fn edges(&self, node: NodeId) -> &[(Token, NodeId)] {
        let (start, end) = self.nodes[node as usize].edges;
        &self.edges[start as usize..end as usize]
    }

    pub fn is_star(&self, node: NodeId) -> bool {
        self.nodes[node as usize].is_star
    }

    /// Adds a node, and the stars after it, since a star may match nothing.
    pub fn enter(&self, node: NodeId, active: &mut Vec<NodeId>) {
        active.push(node);
        let stars = self.edges(node).iter().take_while(|(token, _)| *token <= Token::Rest);
        active.extend(stars.map(|(_, star)| star));
    }

    /// Moves the active nodes on by one letter.
    pub fn step(&self, active: &mut Vec<NodeId>, letter: Letter) {
        let count = active.len();
        for at in 0..count {
            let node = active[at];
            if self.is_star(node) {
                active.push(node);
            }
            let mut edges = self.edges(node);
            while let [(token @ (Token::Star | Token::Rest | Token::Class(_)), next), rest @ ..] =
                edges
            {
                if matches!(token, Token::Class(class) if class.has(letter)) {
                    self.enter(*next, active);
                }
                edges = rest;
            }
            let wanted = Token::Letter(letter);
            if let Ok(found) = edges.binary_search_by(|(token, _)| token.cmp(&wanted)) {
                self.enter(edges[found].1, active);
            }
        }
        active.drain(..count);
        active.sort_unstable();
        active.dedup();
    }
}
